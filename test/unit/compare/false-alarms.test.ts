import { describe, expect, test } from 'vitest'
import { compare, differences, testCells, testDatabase, typedTable } from './tables.js'

// False alarms and misses that users have reported of other validators.
const { db, table } = await testDatabase()
const uuid = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'
const noon = '2024-03-01 12:00:00'

describe('values', () => {
  testCells(table, {
    'a decimal without its leading zero': ['numeric', '0.50', 'text', `'.5'`, `'.05'`],
    'a real widened to a double': ['real', '0.1', 'double', '0.10000000149011612', '0.10000000894069672'],
    'doubles have no blanket epsilon': ['float8', '0.3', 'double', '0.3', `'0.30000000000000004'`],
    'a declared millisecond sink that cuts': [
      'timestamp',
      `${noon}.1239`,
      'timestamp_ms',
      `'${noon}.123'`,
      `'${noon}.122'`,
      { precision: 3 },
    ],
    'a declared millisecond sink that rounds': [
      'timestamp',
      `${noon}.1239`,
      'timestamp_ms',
      `'${noon}.124'`,
      `'${noon}.125'`,
      { precision: 3 },
    ],
    'milliseconds that were not declared': [
      'timestamp',
      `${noon}.1239`,
      'timestamp',
      `'${noon}.1239'`,
      `'${noon}.123'`,
    ],
    'the layout of JSON': [
      'jsonb',
      '{"b":1,"a":"x, y"}',
      'text',
      `'{"b":1.0,"a":"x, y"}'`,
      `'{"b":1,"a":"x,y"}'`,
    ],
    'the order of a JSON array': ['jsonb', '[1,2]', 'text', `'[1,2]'`, `'[2,1]'`],
    'long numbers in JSON': [
      'jsonb',
      '[9007199254740993]',
      'text',
      `'[ 9007199254740993 ]'`,
      `'[9007199254740992]'`,
    ],
    'JSON’s null is not NULL': ['jsonb', 'null', 'text', `'null'`, 'NULL'],
    'microseconds, which a Date drops': [
      'timestamp',
      `${noon}.000001`,
      'timestamp',
      `'${noon}.000001'`,
      `'${noon}.000999'`,
    ],
  })
})

test('NaN is not zero', async () => {
  const source = table('id int primary key, n numeric(8,2)', `(1, 'NaN')`)
  expect(await differences(source, typedTable('id int, n decimal(8,2)', '(1, 0)'))).toEqual(['changed 1 n'])
})

test('NULL, empty text and the word NULL are three values', async () => {
  const source = table('id int primary key, v text', `(1, NULL), (2, ''), (3, 'NULL')`)
  const target = typedTable('id int, v text', `(1, 'NULL'), (2, 'NULL'), (3, 'NULL')`)
  expect(await differences(source, target)).toEqual(['changed 1 v', 'changed 2 v'])
})

test('text keys match under any collation', async () => {
  const rows = `('a-c'), ('ab'), ('B'), ('b')`
  const source = await table('k text collate "und-x-icu" primary key', rows)
  expect(await differences(source, table('k text collate "C"', rows))).toEqual([])
  expect(await differences(source, typedTable('k text', `('a-c'), ('ab'), ('B')`))).toEqual(['missing b'])
})

test('a uuid matches in any letter case, and text that looks like one does not', async () => {
  const upper = (key) => typedTable('k text', `('${key.toUpperCase()}')`)
  const digest = uuid.replaceAll('-', '')
  const request = { keys: [{ k: uuid }] }
  expect(await compare(table('k uuid primary key', `('${uuid}')`), upper(uuid), {}, request)).toMatchObject({
    equal: true,
    metrics: { target_rows: 1 },
  })
  expect(await differences(table('k text primary key', `('${digest}')`), upper(digest))).toEqual([
    `missing ${digest}`,
    `extra ${digest.toUpperCase()}`,
  ])
})

test('neither moved column boundaries nor a pair of equal rows cancel out', async () => {
  const source = await table('a text, b text', `('ab', 'c')`)
  const target = (rows) => typedTable('a text, b text', rows)
  expect(await differences(source, target(`('a', 'bc')`))).toEqual(['missing ab c', 'extra a bc'])
  expect((await compare(source, target(`('ab', 'c'), ('x', 'y'), ('x', 'y')`))).metrics.extra).toBe(2)
})

test('a key that both sides have twice is a duplicate', async () => {
  const twice = typedTable('id int, v text', `(1, 'a'), (1, 'a')`)
  expect(await differences(twice, twice, { key: ['id'] })).toEqual(['duplicate 1'])
})

test('no row is lost at the edge of a buffer', async () => {
  // Rows with line ends and quotes, over many of the reader's buffers.
  const rows = `SELECT i, repeat(E'"\\n,', i % 40) FROM generate_series(1, 50000) i`
  const target = typedTable(
    'id int, v text',
    `SELECT i, repeat('"' || chr(10) || ',', i % 40) FROM range(1, 50001) r(i)`,
  )
  expect(await compare(table('id int primary key, v text', rows), target)).toMatchObject({
    equal: true,
    metrics: { source_rows: 50_000, target_rows: 50_000 },
  })
})

test('values that look like rows of CSV stay values', async () => {
  const source = await table(
    'id int primary key, v text',
    `SELECT i, repeat(E',7,x\\n', 5000) FROM generate_series(1, 400) i`,
  )
  const target = typedTable(
    'id int, v text',
    `SELECT i, repeat(',7,x' || chr(10), 5000) FROM range(1, 401) r(i)`,
  )
  expect(await differences(source, target, { engine: 'join' })).toEqual([])
})

test('a write during the comparison is not seen', async () => {
  const source = await table('id int primary key, v text', `(1, 'a')`)
  const copy = typedTable('id int, v text', `(1, 'a')`)
  const snapshot = () => db.query(`UPDATE ${source.name} SET v = 'b'`).then(copy.snapshot)
  expect(await differences(source, { ...copy, snapshot })).toEqual([])
  expect(await differences(source, copy)).toEqual(['changed 1 v'])
})

test('soft-deleted rows and the pipeline’s own columns raise no alarm', async () => {
  const target = typedTable(
    'id int, __op text, __lsn bigint, __deleted text',
    `(1, 'd', 9, 'true'), (2, 'c', 8, 'false')`,
  )
  expect(await differences(table('id int primary key', '(2)'), target)).toEqual([])
})
