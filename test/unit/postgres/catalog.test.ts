import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { queryRows } from '../../../src/clients/duckdb/values.js'
import { withWorkspace } from '../../../src/clients/duckdb/workspace.js'
import { TableNotFoundError } from '../../../src/model/errors.js'
import { openPostgres, toPostgresText } from '../../../src/stores/postgres/catalog.js'
import { withSnapshot } from '../../../src/stores/store.js'
import { startPostgres } from '../../support/services.js'

const server = await startPostgres()
const db = openPostgres(server.url)

afterAll(async () => {
  await db.close()
  await server.stop()
})

async function scanned(snapshot, request) {
  return withWorkspace(async (workspace) => {
    const relation = await snapshot.scan(workspace, request)
    const rows = []
    for await (const row of queryRows(workspace, `FROM ${relation}`)) rows.push(row)
    return rows
  })
}

describe('values', () => {
  test.each([
    ['boolean', 'true', true],
    ['integer', '-2147483648', -2147483648],
    ['bigint', '9223372036854775807', 9223372036854775807n],
    ['numeric', '0.1000000000000000000001', '0.1000000000000000000001'],
    ['real', '0.1', 0.1],
    ['float8', '-0', -0],
    ['float8', '-Infinity', -Infinity],
    ['money', '-1234.56', '-1234.56'],
    ['bytea', '\\x00ff', new Uint8Array([0, 255])],
    ['jsonb', '{"a":9007199254740993}', '{"a": 9007199254740993}'],
    ['date', '0044-03-15 BC', '-000043-03-15'],
    ['date', '0001-01-01 BC', '0000-01-01'],
    ['date', '5874897-12-31', '+5874897-12-31'],
    ['date', 'infinity', 'infinity'],
    ['timestamp', '2024-03-10 02:30:00.000001', '2024-03-10T02:30:00.000001'],
    ['timestamptz', '2024-03-10 02:30:00.5+05:30', '2024-03-09T21:00:00.5Z'],
    ['timestamptz', '0044-03-15 12:00:00+00 BC', '-000043-03-15T12:00:00Z'],
    ['timetz', '12:00:00+02', '12:00:00+02:00'],
    ['timetz', '12:00:00+00', '12:00:00Z'],
    ['interval', '1 year -2 days 3.5 seconds', 'P1Y-2DT3.5S'],
    ['text[]', '{a,NULL,"NULL","","{\\"\\\\,}"}', ['a', null, 'NULL', '', '{"\\,}']],
    ['bigint[]', '{{1},{2}}', [[1n], [2n]]],
    ['box[]', '{(1,1),(0,0);(2,2),(0,0)}', ['(1,1),(0,0)', '(2,2),(0,0)']],
  ])('%s %s is exact, and can be written back', async (type, text, value) => {
    await db.query(`DROP TABLE IF EXISTS one; CREATE TABLE one (v ${type})`)
    expect(await db.query('INSERT INTO one VALUES ($1) RETURNING v', [text])).toEqual([{ v: value }])
    const { columns } = await db.table('one').describe()
    await db.query('INSERT INTO one VALUES ($1)', [toPostgresText(value, columns[0].type)])
    expect(await db.table('one').rows()).toEqual([{ v: value }, { v: value }])
  })

  test('several statements give the last rows', async () => {
    expect(await db.query('BEGIN; SELECT 1 AS a; SELECT 2 AS b; COMMIT')).toEqual([{ b: 2 }])
  })

  test('a setting or an open transaction does not outlive its query', async () => {
    await db.query(`SET DateStyle = German; SET search_path = ''`)
    await expect(db.query('BEGIN; SELECT 1/0')).rejects.toThrow('division by zero')
    expect(await db.query(`SELECT date '2024-03-01' AS day, current_schema AS schema`)).toEqual([
      { day: '2024-03-01', schema: 'public' },
    ])
  })
})

describe('the catalog', () => {
  beforeAll(() =>
    db.query(`
      CREATE SCHEMA shop;
      CREATE TYPE mood AS ENUM ('sad', 'glad');
      CREATE DOMAIN price AS numeric(8,2) NOT NULL;
      CREATE TABLE shop.items (
        a int GENERATED ALWAYS AS IDENTITY, gone int, b varchar(5), price price DEFAULT 1, moods mood[],
        twice int GENERATED ALWAYS AS (a * 2) STORED, at timestamptz(3), PRIMARY KEY (b, a) INCLUDE (at));
      INSERT INTO shop.items (b, at) VALUES ('x', '2024-03-01 12:00:00+00');
      ALTER TABLE shop.items DROP gone, ADD hundreds numeric(3,-2) DEFAULT 100;
      CREATE TABLE shop.parted (id int) PARTITION BY RANGE (id);
      CREATE TABLE shop.part PARTITION OF shop.parted DEFAULT;
      CREATE TABLE shop."a.""b" (id int NOT NULL CONSTRAINT ab UNIQUE);
      ALTER TABLE shop."a.""b" REPLICA IDENTITY USING INDEX ab;
      CREATE MATERIALIZED VIEW shop.summary AS SELECT 1 AS n;
      CREATE TABLE guarded AS SELECT 1 AS id;
      ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
      CREATE ROLE reader LOGIN PASSWORD 'reader';
      GRANT USAGE ON SCHEMA shop TO reader;
      GRANT SELECT ON shop.items, guarded TO reader;
      ALTER ROLE reader SET default_transaction_read_only = on;
      ALTER ROLE reader SET TimeZone = 'Asia/Kathmandu';
      ALTER ROLE reader SET DateStyle = 'SQL, DMY'`),
  )

  function open(path, { onTestFinished }) {
    const catalog = openPostgres(`postgres://reader:reader@${new URL(server.url).host}/postgres${path}`)
    onTestFinished(catalog.close)
    return catalog
  }

  test('a read-only role with odd settings gets the schema, the key and the same rows', async (context) => {
    const items = open('/shop', context).table('items')
    const { columns, key } = await items.describe()
    expect(key).toEqual(['b', 'a'])
    expect(columns).toMatchObject([
      { name: 'a', identity: 'always', nullable: false },
      { name: 'b', type: { kind: 'text', length: 5 }, nativeType: 'character varying(5)' },
      { name: 'price', type: { kind: 'decimal', precision: 8, scale: 2 }, nullable: false, default: '1' },
      { name: 'moods', type: { kind: 'array', element: { kind: 'enum', labels: ['sad', 'glad'] } } },
      { name: 'twice', generated: true },
      { name: 'at', type: { kind: 'timestamp', precision: 3, zoned: true }, nullable: true },
      { name: 'hundreds', type: { precision: 3, scale: -2 }, backfilled: true },
    ])
    expect(await items.rows()).toMatchObject([{ at: '2024-03-01T12:00:00Z' }])
    expect(await withSnapshot(items, (snapshot) => scanned(snapshot, { columns: ['at'] }))).toEqual([
      { at: '2024-03-01 12:00:00+00' },
    ])
  })

  test('lists tables without partitions, by names that lead back to them', async (context) => {
    const shop = open('/shop', context)
    const names = await shop.tables()
    expect(names).toEqual(['"a.""b"', 'items', 'parted'])
    expect(await shop.table(names[0]).describe()).toMatchObject({ key: ['id'] })
    expect(await db.table('shop.summary').rows()).toEqual([{ n: 1 }])
  })

  test('refuses to read a table whose rows a policy hides', async (context) => {
    await expect(open('', context).table('guarded').rows()).rejects.toThrow(/row-level security.*Use a role/)
  })

  test.each(['nothing', 'nowhere.items', 'shop.ITEMS'])('%s is not found', async (name) => {
    await expect(db.table(name).snapshot()).rejects.toThrow(TableNotFoundError)
    await expect(db.table(name).describe()).rejects.toThrow(TableNotFoundError)
  })

  test('honours sslmode', async (context) => {
    expect(await open('?sslmode=prefer', context).query('SELECT 1 AS n')).toEqual([{ n: 1 }])
    await expect(open('?sslmode=require', context).tables()).rejects.toThrow('does not support SSL')
  })
})

describe('a snapshot', () => {
  test('keeps NULL, empty text, line ends and quotes apart, and does not see later commits', async () => {
    const texts = [null, '', 'NULL', '\\N', '\\.', 'a\r\nb\r', '"', ' ,', 'é😀', '0,\n'.repeat(2e6)]
    await db.query('CREATE TABLE texts (v text)')
    await db.query('INSERT INTO texts SELECT unnest($1::text[])', [texts])
    const rows = await withSnapshot(db.table('texts'), async (snapshot) => {
      await db.query('DELETE FROM texts')
      return scanned(snapshot, { columns: ['v'] })
    })
    expect(rows.map((row) => row.v)).toEqual(texts)
  })

  test('reads only the hinted keys, and ignores a hint that the column cannot take', async () => {
    await db.query(`CREATE TABLE many AS SELECT n AS id, n || '''' AS name FROM generate_series(1, 5) n`)
    await withSnapshot(db.table('many'), async (snapshot) => {
      const read = (keys) => scanned(snapshot, { columns: ['id'], keys })
      expect(await read([{ id: 2 }, { id: 2n ** 40n }])).toEqual([{ id: '2' }])
      expect(await read([{ name: "3'" }])).toEqual([{ id: '3' }])
      expect(await read([])).toEqual([])
      expect(await read([{ id: 'two' }])).toHaveLength(5)
    })
  })
})

describe('connections', () => {
  test.each([
    'mysql://me:hunter2@127.0.0.1/db',
    'postgres://me:1/hunter2@127.0.0.1/db',
    'postgres://me:1#hunter2@127.0.0.1/db',
    'postgres://me:1?hunter2@127.0.0.1/db',
    'me:hunter2',
  ])('%s is refused without showing the password', (url) => {
    expect(() => openPostgres(url)).toThrow(/^That is not a Postgres address(?!.*hunter2)/)
  })

  test('a wrong password stays out of the message', async () => {
    const { host } = new URL(server.url)
    const wrong = openPostgres(`postgres://postgres:hunter2@${host}/postgres?password=hunter2`)
    await expect(wrong.tables()).rejects.toThrow(
      `Cannot connect to postgres://postgres@${host}/postgres: password authentication failed`,
    )
  })

  test('the pool outlives connections that the server ends', async () => {
    const other = openPostgres(`${server.url}?application_name=doomed`)
    await Promise.all([other.tables(), other.tables()])
    const snapshot = await other.table('pg_catalog.pg_am').snapshot()
    await db.query(
      `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'doomed'`,
    )
    await expect(scanned(snapshot, { columns: ['amname'] })).rejects.toThrow('Cannot read')
    await snapshot.close()
    expect(await other.query('SELECT 1 AS n')).toEqual([{ n: 1 }])
    await other.close()
  })
})
