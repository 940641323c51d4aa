import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { afterAll, expect, test } from 'vitest'
import { packageFolder, pipelineFolder } from '../../src/config/package-files.js'
import { createProject, fixturesFolder, vitestConfig } from '../support/project.js'
import { commandLines, holdings, publishedOn } from './engine.js'

const compose = (...args) =>
  execa('docker', ['compose', ...args], {
    cwd: pipelineFolder,
    env: { CDC_INIT: fixturesFolder },
    all: true,
    reject: false,
  })

const [, documented] = /```yaml\n(attach:[^`]+)```/.exec(
  readFileSync(join(packageFolder, 'docs/runtimes.md'), 'utf8'),
)
const project = createProject({
  'cdc.config.yaml': documented,
  'vitest.config.ts': vitestConfig(),
  'todos.test.ts': readFileSync(join(packageFolder, 'test/stack/example.test.ts'), 'utf8'),
})

afterAll(async () => {
  await compose('down', '--volumes', '--timeout=0')
  await project.remove()
  expect(await holdings()).toEqual([])
})

test('one `up --wait` gives a pipeline that passes with the documented `attach`', async () => {
  const up = await compose('up', '--build', '--wait', '--wait-timeout=300')
  expect(up.exitCode, up.all + (await compose('logs', '--tail=30')).all).toBe(0)
  expect(await publishedOn()).toEqual(Array(4).fill('127.0.0.1'))
  expect(await commandLines()).not.toContain('cdc-password')

  const { exitCode, output } = await project.vitest()
  expect(exitCode, output).toBe(0)
  expect(project.report().results.map(({ evidence }) => evidence)).toEqual(['barrier', 'barrier'])
})
