import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, describe, expect, test, vi } from 'vitest'
import { readRecord } from '../../src/stack/supervisor/record.js'
import { createProject, fixturesFolder, vitestConfig } from '../support/project.js'
import { commandLines, docker, holdings, publishedOn } from './engine.js'

const project = createProject({
  'cdc.config.yaml': `init: ${join(fixturesFolder, '01-todos.sql')}`,
  'vitest.config.ts': vitestConfig(),
  'todos.test.ts': readFileSync(join(import.meta.dirname, '../stack/example.test.ts'), 'utf8'),
})
afterAll(project.remove)

const nothingIsLeft = () => expect.poll(holdings, { timeout: 60_000 }).toEqual([])

/** The labels of the stack's containers, once all five run. */
async function untilRunning() {
  await vi.waitUntil(async () => (await docker.listContainers()).length === 5, {
    timeout: 200_000,
    interval: 250,
  })
  return (await docker.listContainers())[0].Labels
}

test('auto takes containers, passes, and leaves nothing', async () => {
  const { exitCode, output } = await project.vitest([], { env: { CDC_RUNTIME: 'auto' } })
  expect(exitCode, output).toBe(0)
  expect(output).toContain('starting the stack as containers')
  expect(await holdings()).toEqual([])
})

test('a warm stack is on loopback, shows no password, is reused, and goes down', async () => {
  const up = await project.cli(['up'])
  expect(up.exitCode, up.all).toBe(0)
  expect(await publishedOn()).toEqual(Array(5).fill('127.0.0.1'))

  const { endpoints } = readRecord((await untilRunning())['vitest-cdc.stack'])
  const lines = await commandLines()
  expect(lines).toContain('ConnectStandalone')
  expect(lines).not.toContain(new URL(endpoints.postgres).password)
  expect(lines).not.toContain(endpoints.s3.secretAccessKey)

  const { exitCode, output } = await project.vitest()
  expect(exitCode, output).toBe(0)
  expect(output).toContain('reusing minio, kafka, connect, writer')
  await project.cli(['down'])
  expect(await holdings()).toEqual([])
})

describe('nothing is left', () => {
  test.for(['SIGINT', 'SIGKILL'])('after %s of Vitest', async (signal) => {
    const vitest = project.startVitest(['run'])
    await untilRunning()
    vitest.kill(signal)
    await vitest
    await nothingIsLeft()
  })

  test('after SIGKILL of the supervisor', async () => {
    const vitest = project.startVitest(['run'])
    process.kill(Number((await untilRunning())['vitest-cdc.supervisor']), 'SIGKILL')
    expect((await vitest).exitCode).toBe(1)
    expect(await holdings()).toEqual([])
  })

  test('by the next stack, after SIGKILL of both', async () => {
    const first = project.startVitest(['run'])
    const labels = await untilRunning()
    first.kill('SIGSTOP')
    process.kill(Number(labels['vitest-cdc.supervisor']), 'SIGKILL')
    first.kill('SIGKILL')
    await first
    expect(await holdings()).not.toEqual([])

    project.write({ 'broken.sql': 'nonsense', 'broken.yaml': 'init: broken.sql' })
    expect((await project.cli(['validate', '--config', 'broken.yaml'])).all).toContain('init failed')
    expect(await holdings()).toEqual([])
    rmSync(labels['vitest-cdc.stack'], { recursive: true })
  })
})
