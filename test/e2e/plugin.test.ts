// Real Vitest on small projects. One warm stack serves them all.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { createProject, vitestConfig } from '../support/project.js'

const schema =
  "CREATE TABLE todos (id serial PRIMARY KEY, title text NOT NULL); INSERT INTO todos (title) VALUES ('one');"
const project = createProject({ 'vitest.config.ts': vitestConfig(), 'cdc.config.yaml': 'init: schema.sql\n' })
const head = `import { describe } from 'vitest'\nimport { expect as globalExpect, rows, test } from 'vitest-cdc'\n`
const statusOf = ({ tests }) =>
  Object.fromEntries(Object.entries(tests).map(([title, { status }]) => [title, status]))

function writeTests(files) {
  rmSync(join(project.root, 'tests'), { recursive: true, force: true })
  project.write(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`tests/${name}.test.ts`, head + text])),
  )
}

beforeAll(async () => {
  project.write({ 'schema.sql': schema })
  const { exitCode, all } = await project.cli(['up'])
  expect(exitCode, all).toBe(0)
})
beforeEach(() => project.write({ 'schema.sql': schema }))
afterAll(project.remove)

describe('the matchers in Vitest', () => {
  let run
  beforeAll(async () => {
    writeTests({
      styles: `
        const [one, other] = [rows([{ id: 1 }]), rows([{ id: 2 }])]
        test('not, on a difference', ({ expect }) => expect(one).not.toBeReplicatedTo(other))
        test('not, on none', ({ db, lake, expect }) => expect(db).not.toBeReplicatedTo(lake))
        test('soft', async ({ expect }) => {
          await expect.soft(one).toBeReplicatedTo(other)
          await expect.soft(one).toHaveSameKeysAs(other)
        })
        test('forgotten await', ({ db, lake, expect }) => { expect(db).toBeReplicatedTo(lake) })
        test('forgotten await, global', () => { globalExpect(one).toBeReplicatedTo(one) })
        test('misspelt option', ({ expect }) => expect(one).toBeReplicatedTo(one, { ignoreColums: [] }))
        test('a promise for a subject', ({ db, lake, expect }) => expect(db.table('todos').rows()).toBeReplicatedTo(lake))
        describe.concurrent('side by side', () => {
          test('concurrent right', ({ db, lake }) => globalExpect(db).toBeReplicatedTo(lake))
          test('concurrent wrong', () => globalExpect(one).toBeReplicatedTo(other))
        })`,
      stalled: `
        describe('paused', () => {
          let changes
          test.beforeEach(async ({ db, pipeline }) => {
            await pipeline.sync()
            await pipeline.pause('writer')
            changes = await db.table('todos').mutate({ inserts: 1 })
          })
          test('stalled', { timeout: 4000 }, ({ lake, expect }) => expect(changes).toBePropagatedTo(lake))
        })
        describe('hooks', () => {
          const roundTrip = async ({ db, lake }) =>
            globalExpect(await db.table('todos').mutate({ inserts: 1 })).toBePropagatedTo(lake)
          test.beforeEach(roundTrip)
          test.afterEach(roundTrip)
          test('shorter than its hooks', { timeout: 500 }, () => {})
        })
        test('after the stall', ({ db, lake, expect }) => expect(db).toBeReplicatedTo(lake))`,
    })
    run = await project.vitest(['--maxWorkers=2'])
  })

  test('`.not`, `soft` and `concurrent` work, and misuse fails', () => {
    const passed = Object.keys(run.tests).filter((title) => run.tests[title].status === 'passed')
    expect(passed.sort(), run.output).toEqual([
      'after the stall',
      'concurrent right',
      'not, on a difference',
      'shorter than its hooks',
    ])
    expect(Object.keys(run.tests)).toHaveLength(12)
    expect(run.exitCode).toBe(1)
    expect(run.tests.soft.message).toMatch(/toBeReplicatedTo\(rows\)[\s\S]*toHaveSameKeysAs\(rows\)/)
    expect(run.tests['forgotten await'].message).toContain('was not awaited')
    expect(run.tests['forgotten await, global'].message).toContain('was not awaited')
    expect(run.tests['misspelt option'].message).toContain('Did you mean "ignoreColumns"?')
    expect(run.tests['a promise for a subject'].message).toContain('It is a promise: await it.')
  })

  test("a stopped writer is named before Vitest's own timeout", () => {
    expect(run.tests.stalled.message).toMatch(
      /The pipeline is lagging: after .*, writer has committed 1 of 2 records/,
    )
  })

  test('two files share one boot', () => {
    expect(run.output.match(/vitest-cdc: ready in/g)).toHaveLength(1)
  })

  test('the failed run has its reports and logs', () => {
    const folder = join(project.root, 'reports/latest')
    expect(readdirSync(folder).sort()).toEqual([
      'index.html',
      'junit.xml',
      'logs',
      'report.json',
      'report.txt',
      'summary.md',
    ])
    expect(readdirSync(join(folder, 'logs'))).toEqual(expect.arrayContaining(['connect.log', 'writer.log']))
    expect(project.report()).toMatchObject({ version: 1, ok: false, runtime: 'processes' })
    expect(project.report().replay).toMatch(/^CDC_SEED=\d+ npx vitest run --reporter=.* --maxWorkers=2$/)
    expect(project.report().results).toContainEqual(
      expect.objectContaining({ test: 'paused > stalled', status: 'lagging' }),
    )
    expect(project.read('reports/latest/report.txt')).toContain('change_propagation_validation_todos')
  })
})

test('two files that change one table at once raise no false alarm', async () => {
  const rounds = (name) => `
    test('${name}', async ({ db, lake, expect }) => {
      for (let round = 0; round < 3; round++) {
        await expect(await db.table('todos').mutate({ inserts: 4, updates: 3, deletes: 1 })).toBePropagatedTo(lake)
        await expect(db.table('todos')).toBeReplicatedTo(lake)
      }
    })`
  writeTests({ one: rounds('one'), two: rounds('two') })
  const run = await project.vitest(['--maxWorkers=2'])
  expect(statusOf(run), run.output).toEqual({ one: 'passed', two: 'passed' })
  expect(existsSync(join(project.root, 'reports/latest/logs'))).toBe(false)
})

test('the printed seed replays, also for one test alone', async () => {
  const generate = (name) => `
    test('${name}', async ({ db }) => {
      const { changes } = await (await db.createTable('id int primary key, v text')).mutate({ inserts: 5, updates: 2 })
      throw new Error(JSON.stringify(changes.map(({ after }) => after)))
    })`
  writeTests({ seeds: generate('first') + generate('second') })
  const made = (run, title) => run.tests[title].message.split('\n')[0]
  const all = await project.vitest()
  const [, seed] = /CDC_SEED=(\d+)/.exec(all.output)
  const alone = await project.vitest(['-t', 'second'], { env: { CDC_SEED: seed } })
  expect(made(all, 'second')).toContain('"id"')
  expect(made(alone, 'second')).toBe(made(all, 'second'))
  expect(made(all, 'first')).not.toBe(made(all, 'second'))
})

test('watch mode keeps the stack, and reruns from a clean state when `init` changes', async () => {
  writeTests({
    watched: `
      test('counts', async ({ db, lake, expect }) => {
        await db.query("INSERT INTO todos (title) VALUES ('from the test')")
        await expect(db).toBeReplicatedTo(lake)
        console.log('the lake has', (await lake.tables()).join(), (await lake.table('todos').rows()).length)
      })`,
  })
  const watching = project.startVitest(['--watch'])
  let output = ''
  watching.all.on('data', (chunk) => {
    output += chunk
  })
  const reported = (runs) =>
    vi.waitUntil(() => output.split('reports in').length > runs, { timeout: 120_000 })
  try {
    await reported(1)
    project.write({ 'schema.sql': `${schema} INSERT INTO todos (title) VALUES ('two');` })
    await reported(2)
  } finally {
    watching.kill()
    await watching
  }
  expect(output.match(/the lake has .*/g), output).toEqual(['the lake has todos 2', 'the lake has todos 3'])
  expect(output.match(/reusing minio, kafka, connect, writer/g)).toHaveLength(2)
})

describe('the command line', () => {
  let env
  let source
  let lake

  test('`validate` passes, and prints its results as JSON', async () => {
    const { exitCode, stdout, stderr } = await project.cli(['validate', '--json'])
    expect(exitCode, stderr).toBe(0)
    const results = JSON.parse(stdout)
    expect(results.map(({ check }) => check.replace('_validation_todos', ''))).toEqual([
      'row_count',
      'data_integrity',
      'change_propagation',
      'final_state',
    ])
    expect(Object.keys(results[0])).toEqual([
      'check',
      'pair',
      'status',
      'message',
      'metrics',
      'findings',
      'evidence',
    ])
    expect(results[3]).toMatchObject({ status: 'ok', evidence: 'barrier', metrics: { source_rows: 16 } })
  })

  test('`status` and `logs` show the warm stack', async () => {
    const status = JSON.parse((await project.cli(['status', '--json'])).stdout)
    expect(status.services.map(({ name, state }) => `${name} ${state}`).sort()).toEqual(
      ['connect', 'kafka', 'minio', 'postgres', 'writer'].map((name) => `${name} ready`),
    )
    expect((await project.cli(['logs', 'writer'])).stdout).toMatch(/batch \d+ took/)
    const { endpoints, ...record } = JSON.parse(readFileSync(status.file, 'utf8'))
    ;[source, lake] = [endpoints.postgres, record.lake]
    const { endpoint, accessKeyId, secretAccessKey } = endpoints.s3
    env = {
      AWS_ENDPOINT_URL: endpoint,
      AWS_ACCESS_KEY_ID: accessKeyId,
      AWS_SECRET_ACCESS_KEY: secretAccessKey,
    }
  })

  test('`cat` prints the rows without meta columns', async () => {
    const { stdout } = await project.cli(['cat', `${lake}/todos`, '--json'], { env })
    const rows = stdout.split('\n').map((line) => JSON.parse(line))
    expect(rows).toHaveLength(16)
    expect(Object.keys(rows[0]).filter((name) => name !== '_hoodie_is_deleted')).toEqual(['id', 'title'])
  })

  test('`diff` exits 0 on equal tables, and 2 on a difference or an error', async () => {
    const diff = (...args) => project.cli(['diff', source, lake, '--json', ...args], { env })
    expect((await diff()).exitCode).toBe(0)
    const different = await diff('--column', "title.transform=title || '!'")
    expect(different.exitCode).toBe(2)
    expect(JSON.parse(different.stdout)[0].metrics).toMatchObject({
      changed: 16,
      missing: 0,
      extra: 0,
      duplicate: 0,
    })
    const absent = await diff('--target-table', 'nowhere')
    expect([absent.exitCode, JSON.parse(absent.stdout)[0].status]).toEqual([2, 'error'])
    expect(different.all + absent.all).not.toContain(new URL(source).password)
  })

  test.each(['validate', 'diff', 'cat'])('`%s` has help, and exits 2 on a wrong flag', async (command) => {
    expect(await project.cli([command, '--help'])).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('--json'),
    })
    expect((await project.cli([command, '--nonsense'])).exitCode).toBe(2)
  })

  test('another project does not see the stack, and `down` ends it', async () => {
    const other = createProject()
    expect((await other.cli(['status'])).exitCode).toBe(2)
    await other.remove()
    const { services } = JSON.parse((await project.cli(['status', '--json'])).stdout)
    expect((await project.cli(['down'])).stdout).toBe('The stack is down.')
    for (const { pid } of services) expect(() => process.kill(pid, 0)).toThrow('ESRCH')
  })
})
