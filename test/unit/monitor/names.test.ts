import { expect, test, vi } from 'vitest'
import { activities } from '../../../src/clients/activity.js'
import { testDatabase } from '../compare/tables.js'
import { monitorOf } from './runs.js'

const { db, url } = await testDatabase()
await db.query(`CREATE SCHEMA a; CREATE SCHEMA b;
  CREATE TABLE a.orders (id int PRIMARY KEY, "unit-price" int); INSERT INTO a.orders VALUES (1, 5);
  CREATE TABLE b.orders AS SELECT id, "unit-price" AS unit_price FROM a.orders;
  CREATE TABLE a.users (id int PRIMARY KEY, email text); INSERT INTO a.users VALUES (1, 'ann@example.com');
  CREATE TABLE b.users AS SELECT *, now() AS loaded FROM a.users;
  CREATE TABLE a."eu.plan" (id int PRIMARY KEY); CREATE TABLE b."eu.plan" AS SELECT 1 AS id WHERE false`)
const { run, check, pair } = monitorOf(url)
const ends = { source: { connection: 'source', schema: 'a' }, target: { connection: 'target', schema: 'b' } }

async function notOk(rules) {
  const { results } = await run({ pairs: [{ name: 'shop', ...ends, defaults: { row_delta: {} }, ...rules }] })
  return results.flatMap(({ status, check, message }) =>
    status === 'ok' ? [] : `${status} ${check}: ${message}`,
  )
}
const masked = { masked: true }

test.for([
  [
    { tables: ['users', 'ordrs'] },
    "table_presence: 'ordrs' in `tables` matches no table. Did you mean 'orders'?",
  ],
  [{ tables: ['u*', 'ordrs*'] }, "'ordrs*' in `tables` matches no table. Did you mean 'orders'?"],
  [{ overrides: [{ match: ['users', 'ordrs'], checks: { full_diff: {} } }] }, "'ordrs' in `match`"],
  [
    { columns: { emial: masked } },
    "column_presence: 'emial' in `columns` matches no column. Did you mean 'email'?",
  ],
  [{ columns: { EMAIL: masked } }, "'EMAIL' in `columns`"],
  [{ overrides: [{ match: 'orders', columns: { email: masked } }] }, "'email' in `columns`"],
  [{ ignore_columns: ['loadd'] }, "'loadd' in `ignore_columns` matches no column. Did you mean 'loaded'?"],
  [
    { defaults: { row_delta: {}, freshness: false, full_diff: { ignore_columns: ['nope'] } } },
    "'nope' in `ignore_columns`",
  ],
])('%j is an error', async ([rules, message]) => {
  expect(await notOk(rules)).toEqual([expect.stringMatching(/^error/)])
  expect((await notOk(rules))[0]).toContain(message)
})

test('a name needs to match in only one table', async () => {
  expect(await notOk({ columns: { email: masked }, ignore_columns: ['loaded'] })).toEqual([])
})

test('what only leaves things out may match nothing, and is named', async () => {
  const overrides = [{ match: 'audit_*', checks: { row_delta: false } }]
  expect(
    await notOk({ tables: ['*', '!tmp_*', '!users'], ignore_columns: ['_loaded_at'], overrides }),
  ).toEqual([
    "skipped left_out: skipped — the rules leave out users. '!tmp_*' in `tables` matches no table. 'audit_*' in `match` matches no table. '_loaded_at' in `ignore_columns` matches no column.",
  ])
})

test('a pair of tables is held to its names whatever its checks', async () => {
  const results = await check('a.users', 'b.users', { row_delta: {} }, { columns: { emial: masked } })
  expect(results.column_presence.status).toBe('error')
})

test.for(['sampled_checksum', 'full_diff'])(
  '%s finds a leak, with the mask in any letter case',
  async (name) => {
    const defaults = { [name]: { recheck_seconds: 0 } }
    expect(
      await notOk({ tables: ['users'], defaults, ignore_case: true, columns: { EMAIL: masked } }),
    ).toEqual([expect.stringMatching(/^fail .*values of a masked column are in the target/)])
  },
)

test('every check that reads columns matches a renamed one, and says so', async () => {
  const results = await check('a.orders', 'b.orders', {
    null_rate: {},
    schema_drift: {},
    sampled_checksum: {},
    full_diff: {},
  })
  const said = {
    status: 'ok',
    message: expect.stringContaining("The target has 'unit-price' as 'unit_price'."),
  }
  expect(Object.values(results)).toMatchObject([said, said, said, said])
})

test('a filter that leaves no row says so, and an empty table does not', async () => {
  const where = 'id < 0'
  const checks = {
    row_delta: { where },
    full_diff: { where },
    volume: { where, max_rows: 1 },
    regression_diff: { where },
  }
  const said = { status: 'ok', message: expect.stringContaining('The filter left out every row') }
  expect(Object.values(await check('a.users', 'b.users', checks))).toMatchObject([said, said, said, said])
  expect(JSON.stringify(await check('a."eu.plan"', 'b."eu.plan"', checks))).not.toContain('every row')
})

test.for([
  ['b.orders', '"eu.plan"', 'fail'],
  ['b.orders', 'a.users', 'ok'],
  ['b.orders', 'users', 'ok'],
])('a reference from %s to %s finds its table', async ([own, table, status]) => {
  const relationships = { references: [{ columns: ['id'], table, to: ['id'] }] }
  expect((await check('a.orders', own, { relationships })).relationships.status).toBe(status)
})

test('a table is among the activities while it is checked', async () => {
  let running: Promise<unknown>
  await db.withClient(async (client) => {
    await client.query('BEGIN; LOCK TABLE a.users')
    running = check('a.users', 'b.users', { row_delta: {} })
    await vi.waitUntil(() => activities().some(({ describe }) => describe() === 'checking pair: row_delta'))
  })
  await running
  expect(activities()).toEqual([])
})

test.for([
  ['email', []],
  ['emial', [{ message: expect.stringMatching(/'emial' in `reports.redact` matches no column.* 'email'/) }]],
])('redact: [%s] keeps the value out', async ([name, problems]) => {
  const checks = { full_diff: { key: 'email', recheck_seconds: 0 } }
  await db.query('CREATE TABLE IF NOT EXISTS public.nobody (LIKE a.users)')
  const report = await run({ pairs: [await pair('a.users', 'nobody', checks)], reports: { redact: [name] } })
  expect(report).toMatchObject({
    problems,
    results: [{ status: 'fail', findings: [{ key: { email: '[redacted]' } }] }],
  })
})
