import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { packageFolder } from '../../src/config/package-files.js'
import { createProject } from '../support/project.js'

const project = createProject()
cpSync(join(packageFolder, 'examples/circleci-tutorial'), project.root, {
  recursive: true,
  filter: (path) => !/\/(node_modules|reports)$/.test(path),
})
afterAll(project.remove)

const statuses = (tests) => Object.values(tests).map(({ status }) => status)

test("the tutorial's pipeline passes its own checks, and both of its faults are caught", async () => {
  const { tests, output, exitCode } = await project.vitest()
  if (process.env.SHOW) console.log(output)
  expect(statuses(tests), output).toEqual(['passed', 'passed', 'failed', 'failed'])
  expect(exitCode).toBe(1)
  expect(tests['ticking off a todo keeps its long description'].message).toMatch(
    /id=3\s+description [\s\S]*__debezium_unavailable_value[\s\S]*REPLICA IDENTITY FULL/,
  )
  expect(tests['NULL stays NULL'].message).toMatch(
    /id=4\s+completed\s+source NULL\s+target false[\s\S]*replace\.null\.with\.default/,
  )
  const { results, versions } = project.report()
  expect(results.map(({ evidence }) => evidence)).toEqual(Array(4).fill('barrier'))
  expect(versions).toMatchObject({ hudi: '0.14.0', spark: '3.4.1' })
})

test('the mended settings pass every test', async () => {
  const { tests, output, exitCode } = await project.vitest(['--config', 'vitest.mended.config.ts'])
  if (process.env.SHOW) console.log(output)
  expect(statuses(tests), output).toEqual(Array(4).fill('passed'))
  expect(exitCode).toBe(0)
})
