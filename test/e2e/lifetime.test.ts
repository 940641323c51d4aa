// However a run ends, nothing is left: no process and no folder.
import { existsSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { processesUnder, stackIn } from '../support/processes.js'
import { createProject, vitestConfig } from '../support/project.js'
import { scratchFolder } from '../support/services.js'

let project
let tmp
const patiently = { timeout: 120_000, interval: 50 }
/** Most of these need no Spark. */
const idleWriter = `{ writer: { command: [process.execPath, '-e', 'setInterval(() => {}, 1e6)'], progress: () => false } }`

beforeEach(() => {
  tmp = scratchFolder()
  project = createProject({
    'vitest.config.ts': vitestConfig(idleWriter),
    'wait.test.ts': `
      import { writeFileSync } from 'node:fs'
      import { test } from 'vitest-cdc'
      test('waits', async ({ db, lake, expect }) => {
        const changes = await (await db.createTable('id int primary key')).mutate({ inserts: 1 })
        writeFileSync('waiting', '')
        await expect(changes).toBePropagatedTo(lake)
      })`,
    'pass.test.ts': `import { test } from 'vitest-cdc'\ntest('passes', ({ db }) => db.query('SELECT 1'))`,
  })
})

afterEach(async () => {
  const stacks = () => readdirSync(tmp).filter((name) => /^vitest-cdc-\w{6}$/.test(name))
  await expect.poll(() => [...processesUnder(tmp), ...stacks()], { timeout: 20_000 }).toEqual([])
  await project.remove()
  rmSync(tmp, { recursive: true })
})

const start = (file) => project.startVitest(['run', file], { env: { TMPDIR: tmp }, detached: true })
const waiting = () => vi.waitUntil(() => existsSync(join(project.root, 'waiting')), patiently)

test('after a pass', async () => {
  const { exitCode, all } = await start('pass')
  expect(exitCode, all).toBe(0)
})

test('after Ctrl-C', async () => {
  const run = start('wait')
  await waiting()
  process.kill(-run.pid, 'SIGINT')
  expect((await run).exitCode).not.toBe(0)
})

test('after kill -9 of Vitest, with Spark running and every port on loopback', async () => {
  project.write({ 'vitest.config.ts': vitestConfig() })
  const run = start('wait')
  await waiting()
  const pids = processesUnder(tmp).map((line) => Number.parseInt(line, 10))
  const { stdout } = await execa('ss', ['--listening', '--tcp', '--numeric', '--processes', '--no-header'])
  const listeners = stdout.split('\n').filter((line) => pids.some((pid) => line.includes(`pid=${pid},`)))
  process.kill(run.pid, 'SIGKILL')
  expect(listeners.length).toBeGreaterThan(5)
  expect(
    listeners.filter((line) => !/ (127\.0\.0\.1|\[::ffff:127\.0\.0\.1\]|\[::1\]):\d+ /.test(line)),
  ).toEqual([])
  await run
})

test('a service that dies fails the run at once, with the end of its log', async () => {
  const run = start('wait')
  await waiting()
  process.kill(stackIn(tmp).services.find(({ name }) => name === 'kafka').pid, 'SIGKILL')
  const { exitCode, all } = await run
  expect(exitCode).toBe(1)
  expect(all).toMatch(/kafka was ended by SIGKILL\. Its log ends:\n.*Kafka/s)
  expect(all).not.toMatch(/lagging|not awaited/)
  expect(project.report()).toMatchObject({
    ok: false,
    problems: expect.arrayContaining([{ message: expect.stringContaining('SIGKILL') }]),
  })
  expect(project.read('reports/latest/logs/kafka.log')).toContain('Kafka Server started')
})

test('a service that dies at boot does too', async () => {
  const broken = `{ command: [process.execPath, '-e', 'console.error("no licence"); process.exit(3)'] }`
  project.write({
    'vitest.config.ts': vitestConfig(`{ ...${idleWriter}, services: { registry: ${broken} } }`),
  })
  const { exitCode, all } = await start('pass')
  expect(exitCode).toBe(1)
  expect(all).toMatch(/registry exited with code 3\. Its log ends:\s+\| no licence/)
  expect(project.report().ok).toBe(false)
})
