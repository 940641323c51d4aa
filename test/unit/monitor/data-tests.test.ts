import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, describe, expect, test } from 'vitest'
import { withWorkspace } from '../../../src/clients/duckdb/workspace.js'
import { mysql, openLake, postgres, rows } from '../../../src/vitest/index.js'
import { failureOf } from '../../support/failure.js'
import { startMysql } from '../../support/mysql.js'
import { createProject } from '../../support/project.js'
import { testDatabase } from '../compare/tables.js'
import { monitorOf, testFolder } from './runs.js'

const [{ db, url, table }, server] = await Promise.all([testDatabase(), startMysql()])
const folder = testFolder()
const stores = { Postgres: postgres(url), MySQL: mysql(`${server.url}/shop`), 'a lake': openLake(folder) }
afterAll(() => Promise.all(Object.values(stores).map((store) => store.close())).then(server.stop))

async function parquet(path, select) {
  mkdirSync(join(folder, path, '..'), { recursive: true })
  await withWorkspace(({ connection }) => connection.run(`COPY (${select}) TO '${join(folder, path)}'`))
}

const ago = (minutes) => `'${new Date(Date.now() - minutes * 60_000).toISOString().slice(0, 19)}'`
const columns = 'id int, status varchar(9), user_id int, updated_at timestamp, __deleted varchar(5)'
// The last row of `good` breaks every rule, and is deleted.
const tables = {
  good: `(1, 'paid', 1, ${ago(9)}, 'false'), (2, 'new', NULL, ${ago(5)}, NULL), (2, NULL, 9, ${ago(-999)}, 'true')`,
  bad: `(1, 'paid', 1, ${ago(900)}, NULL), (1, 'PAID', 7, ${ago(600)}, NULL), (3, NULL, 7, NULL, NULL)`,
}
await server.query(`CREATE DATABASE shop; USE shop; SET time_zone = '+00:00'`)
for (const [name, values] of Object.entries(tables)) {
  const create = `CREATE TABLE ${name} (${columns}); INSERT INTO ${name} VALUES ${values}`
  await Promise.all([db.query(create), server.query(create)])
  mkdirSync(join(folder, name))
  await withWorkspace(({ connection }) =>
    connection.run(`${create}; COPY ${name} TO '${folder}/${name}/a.parquet'`),
  )
}
await db.query('CREATE TABLE users (id bigint PRIMARY KEY); INSERT INTO users VALUES (1), (2)')
const users = stores.Postgres.table('users')

describe.for(Object.keys(stores))('on %s', (store) => {
  test.for([
    ['toBeUnique', ['id'], /2 rows share 1 value of id\.[\s\S]*id=1.*in 2 rows/s],
    ['toHaveNoNulls', [['id', 'status']], /status is NULL in 1 row/],
    ['toHaveAcceptedValues', ['status', ['new', 'paid']], /status has another value in 1 row[\s\S]*'PAID'/],
    ['toReference', [users, { columns: 'user_id' }], /no row for 1 value[\s\S]*user_id=7/],
    ['toBeFresh', [{ maxAgeMinutes: 60 }], /updated_at is 60\d(\.\d)? min old, over the limit of 60/],
    ['toHaveRowCount', [{ min: 1, max: 2 }], /3 rows, more than 2/],
    [
      'toHaveSameNullRatesAs',
      [stores.Postgres.table('good'), { timeout: 1 }],
      /status \(source 33\.333%, target 0%\)/,
    ],
  ])('%s', async ([matcher, args, message]) => {
    await expect(stores[store].table('good'))[matcher](...args)
    expect(await failureOf(expect(stores[store].table('bad'))[matcher](...args))).toMatch(message)
  })
})

test('a test that could not look passes neither way', async () => {
  const good = stores.Postgres.table('good')
  for (const negate of [(assertion) => assertion, (assertion) => assertion.not]) {
    const on = (subject) => negate(expect(subject))
    expect(await failureOf(on(good).toBeUnique())).toContain('the table has no key')
    expect(await failureOf(on(good).toHaveNoNulls('state'))).toContain("has no column 'state'")
    expect(await failureOf(on(good).toHaveAcceptedValues('id', ['one']))).toContain(
      'cannot hold the accepted value',
    )
    expect(await failureOf(on(good).toHaveRowCount({}))).toContain('give `min` or `max`')
    expect(await failureOf(on(users).toBeFresh({ maxAgeMinutes: 1 }))).toContain('set `column`')
    expect(await failureOf(on(stores['a lake'].table('absent')).toHaveRowCount(0))).toContain('absent')
  }
})

test('an accepted value stays text, and literal rows are a table', async () => {
  const odd = String.raw`it's \'; --`
  await expect(rows([{ a: odd }])).toHaveAcceptedValues('a', [odd])
  for (const store of Object.values(stores))
    await expect(store.table('good')).not.toHaveAcceptedValues('status', [odd])
})

test('the same tests run from the YAML, on either side', async () => {
  const { check } = monitorOf(url)
  const checks = (more) => ({
    unique: { columns: ['id'], ...more },
    not_null: { columns: ['status'], ...more },
    accepted_values: { columns: { status: ['new', 'paid'] }, ...more },
    relationships: { references: [{ columns: ['user_id'], table: 'users' }], ...more },
    recency: { max_age_minutes: 60, ...more },
    volume: { max_rows: 2, ...more },
  })
  const statuses = async (more) =>
    Object.values(await check('good', 'bad', checks(more))).map(({ status }) => status)
  expect(await statuses({})).toEqual(Array(6).fill('fail'))
  expect(await statuses({ side: 'source' })).toEqual(Array(6).fill('ok'))
})

describe('a contract', () => {
  const { root, run, pair } = monitorOf(url)
  async function contractOf(subject, request, more) {
    const pairs = [await pair(subject, subject, { contract: { file: 'contracts/{table}.json', ...more } })]
    return (await run({ pairs }, request)).results[0]
  }

  test.for([
    ['ADD note text', 'warn', { additions: ['note (text) is new'] }],
    ['ALTER n TYPE bigint', 'warn', { additions: ['n was integer and is bigint'] }],
    ['ALTER n SET NOT NULL', 'warn', { additions: ['n is now never NULL'] }],
    ['DROP n', 'fail', { breaking: ['n is gone'] }],
    ['RENAME n TO m', 'fail', { breaking: ['n is gone'], additions: ['m (integer) is new'] }],
    ['ALTER n TYPE text', 'fail', { breaking: ['n was integer and is text'] }],
    ['ALTER price TYPE numeric(8,1)', 'fail', { breaking: ['price was numeric(8,2) and is numeric(8,1)'] }],
    ['ALTER at TYPE timestamptz', 'fail', { breaking: [expect.stringMatching(/^at was/)] }],
    ['ALTER price DROP NOT NULL', 'fail', { breaking: ['price may now be NULL'] }],
    ['DROP CONSTRAINT $_pkey', 'fail', { breaking: ['the key was (id) and is ()'] }],
  ])('%s: %s', async ([change, status, changes]) => {
    const subject = await table('id int primary key, n int, price numeric(8,2) not null, at timestamp')
    await contractOf(subject, { updateContracts: true })
    expect((await contractOf(subject)).status).toBe('ok')
    await db.query(`ALTER TABLE ${subject.name} ${change.replace('$', subject.name)}`)
    expect(await contractOf(subject)).toMatchObject({
      status,
      metrics: { breaking: [], additions: [], ...changes },
    })
  })

  test('that is missing or of a later release is an error, and is not written', async () => {
    const subject = await table('id int')
    const file = join(root, 'contracts', `${subject.name}.json`)
    expect(await contractOf(subject)).toMatchObject({
      status: 'error',
      message: expect.stringContaining('--update-contracts'),
    })
    expect(existsSync(file)).toBe(false)
    mkdirSync(join(file, '..'), { recursive: true })
    writeFileSync(file, '{ "version": 2 }')
    expect((await contractOf(subject)).message).toContain('upgrade vitest-cdc')
  })

  test("as a matcher follows Vitest's rules for snapshots", async ({ onTestFinished }) => {
    const source = (row) => `import { expect, rows, test } from 'vitest-cdc'
      test('contract', () => expect(rows([${row}])).toMatchContract('a.json'))`
    const project = createProject({ 'a.test.ts': source('{ id: 1, name: "a" }') })
    onTestFinished(project.remove)
    const outcome = async (env, ...args) => (await project.vitest(args, { env })).tests.contract
    expect((await outcome({ CI: 'true' })).message).toContain('There is no contract')
    expect((await outcome({}, '--update')).status).toBe('passed')
    const written = project.read('a.json')
    project.write({ 'a.test.ts': source('{ id: 1, note: "a" }') })
    expect((await outcome({})).message).toContain('breaking: name is gone. additions: note')
    expect(readFileSync(join(project.root, 'a.json'), 'utf8')).toBe(written)
  })
})

describe('a regression diff', () => {
  const lake = stores['a lake']

  test('counts duplicates, and gives the totals of each partition first', async () => {
    const days = {
      before: ['(1, 10), (1, 10), (2, 20)', '(3, 30)', '(4, 40)'],
      same: ['(2, 20), (1, 10), (1, 10)', '(3, 30)', '(4, 40)'],
      after: ['(1, 10), (2, 20), (2, 20)', '(3, 30)', '(4, 40), (5, 50)'],
    }
    for (const [name, parts] of Object.entries(days)) {
      for (const [at, values] of parts.entries())
        await parquet(`${name}/day=d${at}/a.parquet`, `FROM (VALUES ${values}) t(id, n)`)
    }
    await expect(lake.table('same')).toHaveSameRowsAs(lake.table('before'), { key: ['id'] })
    const message = await failureOf(expect(lake.table('after')).toHaveSameRowsAs(lake.table('before')))
    expect(message).toMatch(
      /5 rows before and 6 after: 1 gone, 2 new, in 2 of 3 groups by day[\s\S]*day='d0'[\s\S]*day='d2'[\s\S]*id=5/,
    )
  })

  test('groups by a chosen column, from the YAML too', async () => {
    const version = (values) => table('id int primary key, shop text, n numeric', values)
    const before = version("(1, 'a', 1), (2, 'b', 2), (3, NULL, 3)")
    const after = version("(1, 'a', 1.0), (2, 'b', 2.1), (4, NULL, 3)")
    const { regression_diff } = await monitorOf(url).check(before, after, {
      regression_diff: { by: ['shop'] },
    })
    expect(regression_diff.metrics).toMatchObject({ changed: 1, missing: 1, extra: 1, groups: 3 })
    expect(regression_diff.findings.map(({ kind, key }) => [kind, key])).toEqual([
      ['total', { shop: 'b' }],
      ['total', { shop: null }],
      ['missing', { id: 3 }],
      ['extra', { id: 4 }],
      ['changed', { id: 2 }],
    ])
  })
})
