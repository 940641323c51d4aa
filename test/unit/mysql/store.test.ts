import { afterAll, describe, expect, test } from 'vitest'
import { openMysql } from '../../../src/stores/mysql/catalog.js'
import { mysql } from '../../../src/vitest/index.js'
import { startMysql } from '../../support/mysql.js'
import { cliPath, node } from '../../support/project.js'
import { compare, differences, testDatabase } from '../compare/tables.js'

// Each of these settings would change a value or cut a result short, if it were left to apply.
const server = await startMysql(['--default-time-zone=+05:30', '--character-set-server=latin1'])
await server.query(`CREATE DATABASE shop CHARACTER SET utf8mb4; USE shop; SET time_zone = '+00:00', sql_mode = '';
  SET GLOBAL sql_select_limit = 1, sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'`)
const shop = openMysql(`${server.url}/shop`)
const postgres = await testDatabase()
afterAll(async () => {
  await shop.close()
  await server.stop()
})

let made = 0
async function table(columns, rows = '', name = `m${++made}`) {
  await server.query(`CREATE TABLE ${name} (${columns}); ${rows && `INSERT INTO ${name} VALUES ${rows}`}`)
  return shop.table(name)
}

/** MySQL's type and value, Postgres's type and the same value, the nearest other value, and what `rows()` gives. */
const matrix = [
  ['tinyint', '-128', 'smallint', '-128', '-127', -128],
  ['boolean', 'true', 'boolean', 'true', 'false', 1],
  ['smallint unsigned', '65535', 'int', '65535', '-1', 65535],
  ['mediumint', '-8388608', 'int', '-8388608', '8388608', -8388608],
  ['int unsigned', '4294967295', 'bigint', '4294967295', '-1', 4294967295],
  ['int(6) zerofill', '42', 'bigint', '42', '420', 42],
  ['bigint', '9007199254740993', 'bigint', '9007199254740993', '9007199254740992', 9007199254740993n],
  [
    'bigint unsigned',
    '18446744073709551615',
    'numeric(20)',
    '18446744073709551615',
    '18446744073709551614',
    2n ** 64n - 1n,
  ],
  [
    'decimal(65,30)',
    `${'9'.repeat(35)}.${'1'.repeat(30)}`,
    'numeric(65,30)',
    `${'9'.repeat(35)}.${'1'.repeat(30)}`,
    `${'9'.repeat(35)}.${'1'.repeat(29)}2`,
    `${'9'.repeat(35)}.${'1'.repeat(30)}`,
  ],
  ['decimal(8,2) zerofill', '0.5', 'numeric', '0.5', '0.51', '0.50'],
  ['float', '16777216', 'real', '16777216', '16777218', 16777216],
  ['float', '0.1', 'real', '0.1', '0.10000001', 0.1],
  ['float(7,2)', '12.34', 'real', '12.34', '12.340001', 12.34],
  ['double', '0.30000000000000004', 'float8', '0.30000000000000004', '0.3', 0.30000000000000004],
  [
    'double',
    '1.7976931348623157e308',
    'float8',
    '1.7976931348623157e308',
    '1.7976931348623155e308',
    Number.MAX_VALUE,
  ],
  ['bit(1)', "b'1'", 'boolean', 'true', 'false', '1'],
  ['bit(10)', "b'0000000101'", 'bit(10)', '0000000101', '1010000000', '0000000101'],
  ['year', '2155', 'smallint', '2155', '2154', 2155],
  ['char(5)', "'ab'", 'char(5)', 'ab', 'aB', 'ab'],
  ['varchar(9)', "'é😀 '", 'varchar(9)', 'é😀 ', 'é😀', 'é😀 '],
  ['varchar(9) character set latin1', "'Straße'", 'text', 'Straße', 'Strasse', 'Straße'],
  ['longtext', "''", 'text', '', null, ''],
  ['text', 'NULL', 'text', null, 'NULL', null],
  ["enum('a''b','c,d')", "'a''b'", 'text', "a'b", 'c,d', "a'b"],
  ["set('x','y')", "'y,x'", 'text', 'x,y', 'x', 'x,y'],
  ['binary(3)', "X'ff'", 'bytea', '\\xff0000', '\\xff', new Uint8Array([255, 0, 0])],
  ['blob', "X''", 'bytea', '\\x', null, new Uint8Array()],
  [
    'json',
    `'{"b":9007199254740993,"a":[1.5]}'`,
    'jsonb',
    '{"a":[1.5],"b":9007199254740993}',
    '{"a":[1.5],"b":9007199254740992}',
    '{"a": [1.5], "b": 9007199254740993}',
  ],
  ['date', "'1000-01-01'", 'date', '1000-01-01', '1000-01-02', '1000-01-01'],
  ['time(6)', "'23:59:59.999999'", 'time', '23:59:59.999999', '23:59:59.999998', '23:59:59.999999'],
  ['time', "'-838:59:59'", 'text', '-838:59:59', '838:59:59', '-838:59:59'],
  [
    'datetime(6)',
    "'9999-12-31 23:59:59.999999'",
    'timestamp',
    '9999-12-31 23:59:59.999999',
    '9999-12-31 23:59:59.999998',
    '9999-12-31T23:59:59.999999',
  ],
  [
    'datetime',
    "'2024-03-10 02:30:00'",
    'timestamp',
    '2024-03-10 02:30:00',
    '2024-03-10 03:30:00',
    '2024-03-10T02:30:00',
  ],
  [
    'timestamp(3)',
    "'2038-01-19 03:14:07.5'",
    'timestamptz',
    '2038-01-19 08:44:07.5+05:30',
    '2038-01-19 03:14:07.5+05:30',
    '2038-01-19T03:14:07.5Z',
  ],
  ['date', "'0000-00-00'", 'text', '0000-00-00', null, '0000-00-00'],
  [
    'datetime',
    "'0000-00-00 00:00:00'",
    'text',
    '0000-00-00 00:00:00',
    '1970-01-01 00:00:00',
    '0000-00-00 00:00:00',
  ],
]

describe('types', async () => {
  const columns = (part) => `id int primary key, ${matrix.map((one, at) => `c${at} ${one[part]}`)}`
  const quoted = (text) => (text === null ? 'NULL' : `$$${text}$$`)
  const values = matrix.map((one) => one[1])
  const source = await table(columns(0), `(1, ${values}), (2, ${values})`)
  const row = (id, part) => `(${id}, ${matrix.map((one) => quoted(one[part]))})`
  const { findings } = await compare(source, postgres.table(columns(2), `${row(1, 3)}, ${row(2, 4)}`))
  const [first] = await source.rows()

  test.for(matrix.map(([type, value], at) => [type, value, at]))('%s %s', ([, , at]) => {
    const own = findings.filter(({ columns }) => columns.some(({ name }) => name === `c${at}`))
    expect(own.map(({ kind, key }) => [kind, key?.id])).toEqual([['changed', 2]])
    expect(first[`c${at}`]).toEqual(matrix[at][5])
  })

  test('each value finds its row as a key', async () => {
    const { metrics } = await compare(source, source, {}, { keys: [first] })
    expect(metrics).toMatchObject({ source_rows: 1, target_rows: 1, changed: 0 })
  })

  test('a zero date is not NULL, and an unsigned column needs a wider type', async () => {
    const ours = table('id int primary key, born date, n int unsigned', "(1, '0000-00-00', 1)")
    const theirs = postgres.table('id int, born date, n int', '(1, NULL, 1)')
    expect(await differences(ours, theirs)).toEqual(['column_type n', 'changed 1 born'])
  })

  test('MySQL can be the target', async () => {
    const source = postgres.table(
      'id uuid primary key, done boolean, at timestamptz',
      "('00000000-0000-0000-0000-00000000000a', true, '2024-01-01 12:00Z')",
    )
    const copy = (done) =>
      table(
        'id char(36), done boolean, at timestamp(6)',
        `('00000000-0000-0000-0000-00000000000a', ${done}, '2024-01-01 12:00')`,
      )
    expect(await differences(source, copy(1))).toEqual([])
    expect(await differences(source, copy(2))).toEqual(['changed 00000000-0000-0000-0000-00000000000a done'])
  })
})

test('keys that only the collation calls equal are different keys', async () => {
  const ours = table('id varchar(9) primary key', "('a'), ('b')")
  expect(await differences(ours, table('id varchar(9) primary key', "('A'), ('b')"))).toEqual([
    'missing a',
    'extra A',
  ])
})

test("a key that the column's character set lacks is missing, not an error", async () => {
  const ours = postgres.table('id text primary key', "('😀'), ('é'), ('x\\''y')")
  const theirs = table('id text character set latin1', "('é'), ('x\\\\''y')")
  const keys = [{ id: '😀' }, { id: 'é' }, { id: "x\\'y" }]
  expect(await differences(ours, theirs, {}, { keys })).toEqual(['missing 😀'])
})

test('the key is the primary key, or else a unique index without NULLs', async () => {
  const keyOf = async (columns) => (await compare(table(columns), table(columns))).sourceSchema.key
  expect(await keyOf('a int, b int, primary key (b, a)')).toEqual(['b', 'a'])
  expect(await keyOf('a int unique, b int not null unique')).toEqual(['b'])
  expect(await keyOf('a int unique')).toEqual([])
})

test('odd names are listed and read', async () => {
  await table('`a``b?` int', '(1), (2)', '`odd.``name`')
  const name = (await shop.tables()).find((one) => one.includes('odd'))
  expect(await shop.table(name).rows()).toEqual([{ 'a`b?': 1 }, { 'a`b?': 2 }])
})

test('failures name their cause, and never the password', async () => {
  await expect(shop.table('absent').rows()).rejects.toThrow(/no table at mysql:\/\/reader@.*shop\.absent/)
  const wrong = openMysql(`${server.url.replace('mysql-secret', 'hunter2')}/shop`)
  const { message } = await wrong.tables().catch((error) => error)
  expect(message).toMatch(/Access denied/)
  expect(message).not.toContain('hunter2')
  expect(() => openMysql('mysql://user:pass/word@host')).toThrow(/percent-encoded/)
})

test('TLS checks the certificate when asked to', async () => {
  async function tables(parameters) {
    const catalog = openMysql(`${server.url}/shop?${parameters}`)
    return catalog.tables().finally(catalog.close)
  }
  await expect(tables('sslmode=verify-ca')).rejects.toThrow(/self.signed/)
  expect(await tables(`ssl-ca=${server.certificateAuthority}`)).toContain('m1')
  expect(await tables('ssl-mode=DISABLED')).toContain('m1')
})

test('the matchers and `diff` take MySQL', async () => {
  await table('id int primary key, n int', '(1, 1), (2, 2)', 'counts')
  await postgres.db.query('CREATE TABLE counts AS SELECT id, 1 AS n FROM generate_series(1, 2) id')
  const db = mysql(`${server.url}/shop`)
  await expect(db.table('counts')).toBeReplicatedTo(db.table('counts'))
  await db.close()

  const { exitCode, stdout } = await node([
    cliPath,
    'diff',
    `${server.url}/shop`,
    postgres.url,
    '-t',
    'counts',
    '--json',
  ])
  expect(exitCode).toBe(2)
  expect(JSON.parse(stdout)).toMatchObject([{ status: 'fail', metrics: { source_rows: 2, changed: 1 } }])
})
