import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { withWorkspace } from '../../../src/clients/duckdb/workspace.js'
import { testDatabase } from '../compare/tables.js'
import { statusesOf } from './demo.js'
import { monitorOf, testFolder } from './runs.js'

const { db, url, table } = await testDatabase()
const { check, run, pair, connections } = monitorOf(url)
const ids = (count, more = '') => `SELECT id ${more} FROM generate_series(1, ${count}) id`
const atOnce = { recheck_seconds: 0 }

describe('row_delta and null_rate', () => {
  test('a limit trips only when it is exceeded', async () => {
    const [source, fewer] = [table('id int, n int', ids(100, ', 1')), table('id int, n int', ids(93, ', 1'))]
    const nulls = table('id int, n int', ids(100, ', CASE WHEN id > 7 THEN 1 END'))
    for (const [limit, status] of [
      [7, 'ok'],
      [6.99, 'fail'],
    ]) {
      expect((await check(source, fewer, { row_delta: { tolerance_pct: limit } })).row_delta.status).toBe(
        status,
      )
      expect((await check(source, nulls, { null_rate: { max_diff_pp: limit } })).null_rate.status).toBe(
        status,
      )
    }
  })

  test("one check's bad condition leaves the others working, and writes nothing", async () => {
    const source = await table('id int', ids(3))
    await db.query('CREATE SEQUENCE counter')
    for (const where of ['absent > 1', "nextval('counter') > 0"]) {
      const results = await check(source, source, { row_delta: { where }, null_rate: {} })
      expect(results).toMatchObject({ row_delta: { status: 'error' }, null_rate: { status: 'ok' } })
    }
  })

  test('a query that outlasts timeout_s is an error', async () => {
    const source = await table('id int', ids(1))
    const slow = await pair(source, source, { row_delta: { where: 'pg_sleep(30) IS NULL' } })
    const hasty = { ...connections.source, timeout_s: 0.05 }
    const { results } = await run({ connections: { source: hasty, target: hasty }, pairs: [slow] })
    expect(results).toMatchObject([
      { status: 'error', message: expect.stringContaining('statement timeout') },
    ])
  })
})

describe('freshness', () => {
  const source = table('updated_at timestamp', "('2026-01-01 12:00')")
  test.for([
    ['11:30Z', 'ok', 30],
    ['11:29:59Z', 'warn', 30],
    ['11:00Z', 'warn', 60],
    ['10:59:59Z', 'fail', 60],
    ['21:00+09', 'ok', 0],
    ['21:00Z', 'fail', -540],
  ])('a target at %s, with a zone: %s', async ([time, status, lag_minutes]) => {
    const { freshness } = await check(source, table('updated_at timestamptz', `('2026-01-01 ${time}')`), {
      freshness: {},
    })
    expect(freshness).toMatchObject({ status, metrics: { lag_minutes } })
  })

  test('an empty target fails, and an empty source passes', async () => {
    const empty = table('updated_at timestamp')
    expect((await check(source, empty, { freshness: {} })).freshness.status).toBe('fail')
    expect((await check(empty, empty, { freshness: {} })).freshness.status).toBe('ok')
  })
})

describe('schema_drift', () => {
  test('a changed class fails, and a further column warns', async () => {
    const source = table('id int, price numeric')
    const { schema_drift } = await check(source, table('id bigint, price float8'), { schema_drift: {} })
    expect(schema_drift).toMatchObject({
      status: 'fail',
      metrics: { type_changed: { price: { source: 'decimal', target: 'float' } } },
    })
    const wider = table('id int, price numeric, synced date')
    expect((await check(source, wider, { schema_drift: {} })).schema_drift.status).toBe('warn')
    expect(
      (await check(source, wider, { schema_drift: { ignore_columns: ['synced', 'other'] } })).schema_drift
        .status,
    ).toBe('ok')
  })

  test('two tables that do not exist do not agree', async () => {
    const results = await check('absent', 'absent', { schema_drift: {}, row_delta: {} })
    expect(results).toMatchObject({ schema_drift: { status: 'error' }, row_delta: { status: 'error' } })
  })
})

describe('sampled_checksum', () => {
  test('a lost delete shows below the tolerance of the count', async () => {
    const results = await check(table('id int primary key', ids(999)), table('id int', ids(1000)), {
      row_delta: { tolerance_pct: 0.5 },
      sampled_checksum: atOnce,
    })
    expect(results).toMatchObject({
      row_delta: { status: 'ok' },
      sampled_checksum: {
        status: 'fail',
        metrics: { extra_rows: 1 },
        findings: [{ kind: 'extra', key: { id: 1000 } }],
      },
    })
  })

  test.for([
    ['composite', 'a int, b text', 'a, b', "id % 5, 'it''s ' || id"],
    ['uuid', 'a uuid', 'a', 'md5(id::text)::uuid'],
    ['time', 'a timestamptz', 'a', "timestamptz '2026-01-01' + id * interval '1.000001 s'"],
    ['bytes and decimal', 'a bytea, b numeric', 'a, b', 'int4send(id), id / 8.0'],
  ])('with a %s key, three runs walk the whole table', async ([name, columns, key, values]) => {
    const rows = (last, n) => `SELECT ${values}, ${n} FROM generate_series(1, ${last}) id`
    const source = table(`${columns}, n int, primary key (${key})`, rows(27, 'id'))
    // Three rows were never deleted, and every other row is stale.
    const target = table(`${columns}, n int`, rows(30, '-id'))
    const options = { ...atOnce, strategy: 'spread', sample_size: 10, max_mismatch_pct: 100 }
    const seen = { changed: new Set(), extra: new Set() }
    for (let turn = 0; turn < 3; turn++) {
      const { sampled_checksum } = await check(
        source,
        target,
        { sampled_checksum: options },
        { state: `${name}.json` },
      )
      expect(sampled_checksum.metrics.sampled).toBe(10)
      for (const { kind, key } of sampled_checksum.findings) seen[kind].add(JSON.stringify(key))
    }
    expect([seen.changed.size, seen.extra.size]).toEqual([27, 3])
  })

  test('a sample that failed is drawn again until it is mended', async () => {
    const source = table('id int primary key, n int', ids(20, ', 1'))
    const target = await table('id int, n int', ids(20, ', CASE WHEN id <> 7 THEN 1 END'))
    const status = async () => {
      const checks = { sampled_checksum: { ...atOnce, strategy: 'spread', sample_size: 10 } }
      return (await check(source, target, checks, { state: 'again.json' })).sampled_checksum.status
    }
    // The walk starts anywhere, and passes the row within two runs.
    await status()
    expect([await status(), await status()]).toEqual(['fail', 'fail'])
    await db.query(`UPDATE ${target.name} SET n = 1`)
    expect(await status()).toBe('ok')
  })

  test('a role that may only read finds the key, and NaN equals NaN', async () => {
    const source = await table('id int primary key, x float8', "(1, 'NaN'), (2, 0.1), (3, 1)")
    const target = await table('id int, x float8', "(1, 'NaN'), (2, 0.1000000000001), (3, 1.00001)")
    await db.query(
      `CREATE ROLE watcher LOGIN PASSWORD 'p@ss/w%rd'; GRANT SELECT ON ${source.name}, ${target.name} TO watcher`,
    )
    const watcher = { ...connections.source, user: 'watcher', password: 'p@ss/w%rd' }
    const pairs = [await pair(source, target, { sampled_checksum: atOnce })]
    const { results } = await run({ connections: { source: watcher, target: watcher }, pairs })
    expect(results).toMatchObject([{ status: 'fail', metrics: { example_keys: ['3'] } }])
  })

  test('without a key it is skipped, and a target lends its own', async () => {
    const [plain, keyed] = [table('id int', ids(2)), table('id int primary key', ids(1))]
    expect((await check(plain, plain, { sampled_checksum: atOnce })).sampled_checksum).toMatchObject({
      status: 'skipped',
      metrics: { skipped: true },
    })
    expect(
      (await check(plain, keyed, { sampled_checksum: atOnce })).sampled_checksum.metrics.missing_rows,
    ).toBe(1)
  })
})

test('full_diff sees one row in thousands, and redaction hides it', async () => {
  const source = table('id int primary key, n int', ids(3000, ', 1'))
  const target = table('id int, n int', ids(3000, ', CASE WHEN id = 2999 THEN 4242 ELSE 1 END'))
  const pairs = [
    await pair(source, target, { full_diff: { recheck_seconds: 0.1 }, sampled_checksum: atOnce }),
  ]
  expect((await run({ pairs })).results[0]).toMatchObject({
    status: 'fail',
    metrics: { changed: 1, pending: 0 },
    findings: [{ key: { id: 2999 } }],
  })
  const { results } = await run({ pairs, reports: { redact: true } })
  expect(JSON.stringify(results.map(({ ms, ...result }) => result))).not.toMatch(/2999|4242/)
})

const every = {
  row_delta: {},
  freshness: {},
  null_rate: {},
  schema_drift: {},
  sampled_checksum: atOnce,
  full_diff: atOnce,
  unique: {},
}
const allOk = Object.fromEntries(Object.keys(every).map((name) => [name, { status: 'ok' }]))

test('soft deletes, renames and odd names hold for every check', async () => {
  const source = table('"Order ""Id" int primary key, updated_at timestamp', "(1, '2026-01-01')")
  const target = table(
    'id int, "UPDATED_AT" timestamp, op text',
    "(1, '2026-01-01', 'c'), (2, '2027-01-01', 'd')",
  )
  const declared = {
    deleted: { column: 'op', value: 'd' },
    ignore_case: true,
    columns: { 'Order "Id': { target: 'id' } },
  }
  expect(await check((await source).name.toUpperCase(), target, every, declared)).toMatchObject(allOk)
})

test('a lake can be on either side', async () => {
  const lake = testFolder()
  const rows = `SELECT id, '{}' AS doc, 1767225600000000 AS updated_at, (id = 3)::VARCHAR AS __deleted FROM range(1, 4) r(id)`
  mkdirSync(join(lake, 'todos'))
  await withWorkspace(({ connection }) => connection.run(`COPY (${rows}) TO '${lake}/todos/a.parquet'`))
  await db.query(`CREATE SCHEMA app; CREATE TABLE app.todos (id bigint primary key, doc jsonb, updated_at timestamp);
    INSERT INTO app.todos VALUES (1, '{}', '2026-01-01'), (2, '{}', '2026-01-01')`)
  const [forth, back] = [monitorOf(url, lake), monitorOf(lake, url)]
  expect(await forth.check('app.todos', 'todos', every)).toMatchObject(allOk)
  expect(await back.check('todos', 'app.todos', every)).toMatchObject({
    ...allOk,
    freshness: { status: 'skipped' },
  })

  await db.query(`DELETE FROM app.todos WHERE id = 2; UPDATE app.todos SET updated_at = '2026-01-02'`)
  const ends = {
    source: { connection: 'source', schema: 'app' },
    target: { connection: 'target', schema: '.' },
  }
  const { results } = await forth.run({ pairs: [{ ...ends, defaults: every }] })
  expect(results.filter(({ status }) => status === 'fail').map(({ check }) => check)).toEqual([
    'row_delta',
    'freshness',
    'sampled_checksum',
    'full_diff',
  ])
})

test('slot_health sees a slot that is absent, unread or far behind', async () => {
  const health = async (options) => (await check('any', 'any', { slot_health: options })).slot_health
  expect(await health({})).toMatchObject({
    status: 'fail',
    message: 'the database has no logical replication slot',
  })
  await db.query(`SELECT pg_create_logical_replication_slot('debezium', 'pgoutput')`)
  expect(await health({})).toMatchObject({ status: 'fail', message: 'nothing reads debezium' })
  expect(await health({ allow_inactive: true })).toMatchObject({
    status: 'ok',
    metrics: { debezium: { active: false } },
  })
  expect((await health({ allow_inactive: true, slot: 'other' })).message).toBe('there is no slot other')
  await db.query(`SELECT pg_logical_emit_message(true, 'filler', repeat('x', 3000000))`)
  expect((await health({ allow_inactive: true, warn_retained_mb: 2 })).status).toBe('warn')
  expect((await health({ allow_inactive: true, max_retained_mb: 2 })).message).toMatch(
    /debezium keeps [\d.]+ MB of log, over the limit of 2/,
  )
})

test('trend sees what source and target both suffer', async () => {
  const both = await table('id int, n int', ids(100, ', 1'))
  const trend = async () => (await check(both, both, { trend: {} }, { state: 'trend.json' })).trend
  for (const status of ['skipped', 'skipped', 'skipped', 'ok']) expect((await trend()).status).toBe(status)
  await db.query(`DELETE FROM ${both.name} WHERE id > 50; UPDATE ${both.name} SET n = NULL WHERE id <= 5`)
  expect(await trend()).toMatchObject({
    status: 'warn',
    message: '50 rows, where 100 are usual; n is 10% NULL, where 0% is usual',
  })
})

test('a server that refuses us gives errors, without the password', async () => {
  const refused = { ...connections.source, password: 'hunter2' }
  const ends = {
    source: { connection: 'source', schema: 'public' },
    target: { connection: 'target', schema: 'public' },
  }
  const pairs = [{ ...ends, defaults: every }, await pair('a', 'a', { row_delta: {}, freshness: {} })]
  const { results } = await run({ connections: { ...connections, source: refused }, pairs })
  expect(statusesOf(results)).toEqual({
    'pair_0 connection': 'error',
    'pair row_delta': 'error',
    'pair freshness': 'error',
  })
  expect(JSON.stringify(results)).not.toContain('hunter2')
})
