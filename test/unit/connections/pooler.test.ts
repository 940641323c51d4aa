import pg from 'pg'
import { afterAll, afterEach, describe, expect, onTestFinished, test } from 'vitest'
import { diff } from '../../../src/jobs/diff.js'
import { openPostgres } from '../../../src/stores/postgres/catalog.js'
import { statementsOf } from '../../../src/stores/postgres/statements.js'
import { postgres } from '../../../src/vitest/index.js'
import { startPgbouncer } from '../../support/pgbouncer.js'
import { lacksApt } from '../../support/public-schemas.js'
import { testDatabase } from '../compare/tables.js'
import { monitorOf } from '../monitor/runs.js'

test.each([
  ['a; b;; c', ['a', 'b', 'c']],
  [`a ';' ";" E'\\';' '\\'; b`, [`a ';' ";" E'\\';' '\\'`, 'b']],
  ['-- ;\n/* /* ; */ ; */ a; -- b', ['a']],
  ['a $$;$$ $x$ $$; $x$ b$x$; $1', ['a $$;$$ $x$ $$; $x$ b$x$', '$1']],
  ['a (b; c); END', ['a (b; c)', 'END']],
  ['f BEGIN ATOMIC CASE END; b; END; c', ['f BEGIN ATOMIC CASE END; b; END', 'c']],
])('the statements of %s', (sql, texts) => {
  expect(statementsOf(sql).map(({ text }) => text)).toEqual(texts)
})

describe.skipIf(lacksApt)('through PgBouncer in transaction mode', async () => {
  if (lacksApt) return
  const { db, url } = await testDatabase()
  await db.query(`
    CREATE SCHEMA a; CREATE SCHEMA b;
    CREATE TABLE a.t AS SELECT id, 0.1::float8 + 0.2 AS f, interval '1 day 2 s' AS i, '\\x00'::bytea AS y,
      timestamptz '2024-03-01 12:00Z' AS at, repeat('x', 900) AS pad FROM generate_series(1, 12000) id;
    ALTER TABLE a.t ADD PRIMARY KEY (id);
    CREATE TABLE b.t (LIKE a.t INCLUDING ALL); INSERT INTO b.t SELECT * FROM a.t;
    UPDATE b.t SET f = 0.3 WHERE id = 12000;
    CREATE TABLE a.notes (id int PRIMARY KEY); CREATE TABLE public.notes (id int);
    CREATE PROCEDURE commits() LANGUAGE plpgsql AS 'BEGIN COMMIT; END';
    ALTER DATABASE postgres SET extra_float_digits = 0; ALTER DATABASE postgres SET bytea_output = escape`)
  const bouncer = await startPgbouncer(url, {
    one: 'pool_size=1',
    three: 'pool_size=3',
    sessions: 'pool_mode=session',
  })
  afterAll(bouncer.stop)

  /** Asks every backend of the pool, as an application's clients. */
  async function onEach(pool, size, sql) {
    const clients = Array.from({ length: size }, () => new pg.Client(`${bouncer.url}/${pool}`))
    for (const client of clients) await client.connect().then(() => client.query('BEGIN'))
    const answers = await Promise.all(clients.map(async (client) => (await client.query(sql)).rows[0]))
    for (const client of clients) await client.query('COMMIT').then(() => client.end())
    return answers
  }
  const everywhere = async (sql) => [...(await onEach('one', 1, sql)), ...(await onEach('three', 3, sql))]
  const stateSql = `SELECT pg_backend_pid() AS pid,
    (SELECT json_object_agg(name, setting) FROM pg_settings WHERE name !~ '^(application_name|plpgsql)') AS settings,
    (SELECT count(*) FROM pg_prepared_statements) AS prepared, (SELECT count(*) FROM pg_cursors) AS cursors,
    (SELECT count(*) FROM pg_listening_channels()) AS channels, pg_my_temp_schema() AS temporary,
    (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory') AS locks, (SELECT count(*) FROM pg_replication_slots) AS slots`
  const states = async () => (await everywhere(stateSql)).sort((one, other) => one.pid - other.pid)
  // Another client's own setting, which a reset of ours would undo.
  await everywhere(`SELECT set_config('work_mem', '5MB', false)`)
  const before = await states()
  afterEach(async () => expect(await states()).toEqual(before))

  function open(path, options) {
    const handle = postgres(`${bouncer.url}/${path}`, options)
    onTestFinished(handle.close)
    return handle
  }

  describe.each(['one', 'three'])('with a pool of %s', (pool) => {
    const [source, target] = ['a', 'b'].map((schema) => `${bouncer.url}/${pool}/${schema}`)
    const compare = (options, tables = ['t']) => diff({ source, target, tables, options, configured: {} })

    test.each(['join', 'checksum'])(
      'diff by %s finds a last digit, with both sides in the pool',
      async (engine) => {
        const [result] = await compare({ engine, connections: 4, ignoreCase: true })
        expect(result).toMatchObject({ status: 'fail', metrics: { source_rows: 12000, changed: 1 } })
      },
    )

    test('a table that the target lacks leaves the source readable', async () => {
      expect(await compare({}, ['notes'])).toMatchObject([{ findings: [{ kind: 'missing_table' }] }])
    })

    const monitor = monitorOf(source, target)
    test('the monitor checks it', async () => {
      const results = await monitor.check('a.t', 'b.t', {
        row_delta: {},
        sampled_checksum: { key: 'id', sample_size: 5, recheck_seconds: 0 },
        full_diff: { recheck_seconds: 0 },
      })
      expect(Object.values(results).map(({ status }) => status)).toEqual([
        'ok',
        expect.stringMatching(/ok|fail/),
        'fail',
      ])
    })

    test('values are exact in each transaction of a query', async () => {
      const select = 'SELECT f, i, y, at FROM t WHERE id ='
      const row = { f: 0.1 + 0.2, i: 'P1DT2S', y: new Uint8Array([0]), at: '2024-03-01T12:00:00Z' }
      const own = open(`${pool}/a`)
      expect(await own.query(`${select} $1`, [1])).toEqual([row])
      for (const start of ['', 'BEGIN; COMMIT;', 'BEGIN; COMMIT AND CHAIN;', 'SELECT 1; ROLLBACK; BEGIN;'])
        expect(await own.query(`${start} ${select} 1`)).toEqual([row])
    })

    test("a query's own SET lasts as long as that query", async () => {
      const sql = 'SET search_path = b; COMMIT; SELECT current_schema'
      for (const writable of [true, false])
        expect(await open(pool, { writable }).query(sql)).toEqual([{ current_schema: 'b' }])
    })

    test('a database that is only read refuses writes', async () => {
      for (const start of ['', 'COMMIT;', 'BEGIN;'])
        await expect(open(pool).query(`${start} DELETE FROM a.t`)).rejects.toThrow('would write')
    })
  })

  test('SQL that cannot run in a transaction runs, but never in another schema', async () => {
    await open('three', { writable: true }).query('VACUUM a.notes')
    await open('three', { writable: true }).query('CALL commits()')
    await expect(open('three/a', { writable: true }).query('VACUUM notes')).rejects.toThrow('schema a')
  })

  test("statements fail or commit together, and an error keeps the driver's fields", async () => {
    const own = openPostgres(`${bouncer.url}/three/a`)
    onTestFinished(own.close)
    const sql = 'INSERT INTO notes VALUES (1); COMMIT; INSERT INTO notes VALUES (2); SELECT nothing'
    const position = String(sql.indexOf('nothing') + 1)
    await expect(own.query(sql)).rejects.toMatchObject({ code: '42703', severity: 'ERROR', position })
    await own.query('INSERT INTO notes VALUES ($1)', [3])
    await own.query('BEGIN; INSERT INTO notes VALUES (4)')
    expect(await db.query('DELETE FROM a.notes RETURNING id')).toEqual([{ id: 1 }, { id: 3 }])
  })

  test('what needs a session is refused, unless the pooler gives one', async () => {
    const [shared, whole] = ['one', 'sessions'].map((pool) => openPostgres(`${bouncer.url}/${pool}`))
    await expect(shared.withOwnSession(async () => 1).finally(shared.close)).rejects.toThrow(
      'session of its own',
    )
    expect(await whole.withOwnSession(async () => 1).finally(whole.close)).toBe(1)
  })

  test('a pool with nothing to spare is named as the cause', async () => {
    const own = openPostgres(`${bouncer.url}/one?timeout_s=0.2`)
    onTestFinished(own.close)
    await own.withClient(async (client) => {
      await client.query('BEGIN')
      await expect(own.tables()).rejects.toThrow('raise its pool size')
    })
  })
})
