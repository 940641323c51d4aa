import { describe, expect, test } from 'vitest'
import { compare, differences, testCells, testDatabase, typedTable } from './tables.js'

const { table } = await testDatabase()
const nines = '9'.repeat(50)
const uuid = 'a0eebc999c0b4ef8bb6d6bb9bd380a1'

describe('Debezium’s default integers', () => {
  testCells(table, {
    'a date is days': ['date', '2024-03-01', 'int', '19783', '19784'],
    'an infinite date': ['date', 'infinity', 'int', '2146033979', '-2147472691'],
    'a date BC': ['date', '0001-12-31 BC', 'int', '-719163', '-718798'],
    'time(3) is milliseconds': ['time(3)', '00:00:01', 'int', '1000', '1000000'],
    'time(4) is microseconds': ['time(4)', '00:00:01', 'bigint', '1000000', '1000'],
    'the end of the day': ['time', '24:00', 'bigint', '86400000000', '0'],
    'timestamp(3) is milliseconds': [
      'timestamp(3)',
      '2024-03-01',
      'bigint',
      '1709251200000',
      '1709251200000000',
    ],
    'timestamp(6) is microseconds': [
      'timestamp',
      '2024-03-01',
      'bigint',
      '1709251200000000',
      '1709251200000',
    ],
    'before 1970': ['timestamp', '1969-12-31 23:59:59.999999', 'bigint', '-1', '1'],
    'past 2^53 microseconds': [
      'timestamp',
      '9999-12-31 23:59:59.999999',
      'bigint',
      '253402300799999999',
      '253402300799999998',
    ],
    infinity: ['timestamp', 'infinity', 'bigint', '9223372036825200000', '-9223372036832400000'],
    'in an array': ['date[]', '{2024-03-01,NULL}', 'int[]', '[19783, NULL]', '[19783, 0]'],
  })
})

describe('values that DuckDB’s types cannot hold, or would alter', () => {
  testCells(table, {
    'over 38 digits': ['numeric', `${nines}.50`, 'text', `'${nines}.5'`, `'${nines}.51'`],
    'a long scale': ['numeric', '0.0001', 'text', `'1E-4'`, `'0.000'`],
    NaN: ['numeric', 'NaN', 'text', `'NAN'`, 'NULL'],
    Infinity: ['numeric', 'Infinity', 'text', `'POSITIVE_INFINITY'`, `'NEGATIVE_INFINITY'`],
    'a date BC': ['date', '0044-03-15 BC', 'date', `'0044-03-15 (BC)'`, `'0044-03-15'`],
    'a timestamp BC': [
      'timestamptz',
      '0044-03-15 BC',
      'timestamptz',
      `'0044-03-15 (BC) 00:00:00'`,
      `'0044-03-15'`,
    ],
    'the last timestamp': ['timestamp', '294276-12-31', 'text', `'+294276-12-31T00:00:00Z'`, `'infinity'`],
    'a nanosecond too many': [
      'timestamp',
      '2024-03-01',
      'timestamp_ns',
      `'2024-03-01'`,
      `'2024-03-01 00:00:00.000000001'`,
    ],
    'a month is not 30 days': ['interval', '1 month', 'interval', `'1 month'`, `'30 days'`],
    'an infinite interval': ['interval', 'infinity', 'text', `'infinity'`, `'-infinity'`],
  })
})

describe('other types of the same values', () => {
  testCells(table, {
    'a wider scale': ['numeric(8,2)', '-0.50', 'decimal(20,6)', '-0.5', '-0.500001'],
    'an integer as a decimal': ['int', '100', 'decimal(12,2)', '100', '1'],
    money: ['money', '-1234.50', 'decimal(19,2)', '-1234.5', '1234.5'],
    'negative zero': ['float8', '-0', 'double', '0', '5e-324'],
    'a boolean as text': ['boolean', 'false', 'text', `'false'`, `'no'`],
    'char(n) without its padding': ['char(5)', 'ab', 'text', `'ab'`, `' ab'`],
    'a uuid as bytes': ['uuid', `${uuid}1`, 'blob', `unhex('${uuid}1')`, `unhex('${uuid}2')`],
    'an instant in another zone': [
      'timestamptz',
      '2024-10-27 00:30Z',
      'text',
      `'2024-10-27T02:30:00+02:00'`,
      `'2024-10-27T02:30:00+01:00'`,
    ],
    'a zoned time in UTC': ['timetz', '01:00+05:30', 'text', `'19:30:00Z'`, `'01:00:00Z'`],
    'a date as midnight': ['date', '2024-03-01', 'timestamp', `'2024-03-01'`, `'2024-03-01 00:00:00.000001'`],
    'an array of text': [
      'text[]',
      '{"a b","NULL",NULL,"\\\\",""}',
      'text[]',
      `['a b', 'NULL', NULL, '\\', '']`,
      `['a b', NULL, NULL, '\\', '']`,
    ],
    'an empty array': ['int[]', '{}', 'int[]', '[]', 'NULL'],
    'an array as JSON': [
      'bigint[]',
      '{9007199254740993}',
      'text',
      `'[9007199254740993]'`,
      `'[9007199254740992]'`,
    ],
    'a point as a struct': [
      'point',
      '(1,2.5)',
      'struct(x double, y double)',
      '{x: 1, y: 2.5}',
      '{x: 2.5, y: 1}',
    ],
    'text that is not of the type is not NULL': ['date', null, 'text', 'NULL', `'never'`],
  })
})

describe('declared encodings', () => {
  const as = (encoding) => ({ encoding })
  testCells(table, {
    'epoch-days': ['date', '2024-03-01', 'text', `'19783'`, `'2024-03-01'`, as('epoch-days')],
    'epoch-seconds': [
      'timestamptz(0)',
      '2024-03-01Z',
      'bigint',
      '1709251200',
      '1709251200000',
      as('epoch-seconds'),
    ],
    'epoch-millis': ['date', '2024-03-01', 'bigint', '1709251200000', '1709251200001', as('epoch-millis')],
    'epoch-micros': ['time(3)', '00:00:01', 'bigint', '1000000', '1000', as('epoch-micros')],
    'epoch-nanos': [
      'timestamp',
      '2024-03-01',
      'bigint',
      '1709251200000000000',
      '1709251200000000001',
      as('epoch-nanos'),
    ],
    base64: ['bytea', '\\xfbff', 'text', `'+/8='`, `'-_8='`, as('base64')],
    'base64-url-safe': ['bytea', '\\xfbff', 'text', `'-_8='`, `'-_8=!'`, as('base64-url-safe')],
    hex: ['bytea', '\\xfbff', 'text', `'FBFF'`, `'fbff0'`, as('hex')],
    'debezium-decimal': ['numeric(8,2)', '-19.99', 'text', `'+DE='`, `'B88='`, as('debezium-decimal')],
    'debezium-bits': ['bit(10)', '1000000001', 'blob', `unhex('0102')`, `unhex('0201')`, as('debezium-bits')],
    double: ['numeric', '9007199254740993', 'double', '9007199254740992', '9007199254740994', as('double')],
    'interval-micros': [
      'interval',
      '1 month',
      'bigint',
      '2629800000000',
      '2592000000000',
      as('interval-micros'),
    ],
  })

  test('a coarser unit does not excuse lost digits', async () => {
    const source = await table('at timestamp', `('1970-01-01 00:00:00.0019')`)
    const target = typedTable('"at" bigint', '(1)')
    const declared = (more) =>
      compare(source, target, { columns: { at: { encoding: 'epoch-millis', ...more } } })
    expect((await declared({})).equal).toBe(false)
    expect((await declared({ precision: 3 })).equal).toBe(true)
  })
})

test('a type without room for every value fails, and says what to declare', async () => {
  const cases = [
    ['bigint', 'int', ''],
    ['bigint', 'double', "'encoding' (double)"],
    ['numeric(8,2)', 'decimal(7,2)', ''],
    ['numeric(8,2)', 'decimal(8,1)', "'precision'"],
    ['numeric', 'decimal(38,10)', "'precision'"],
    ['numeric(8,2)', 'blob', "'encoding' (debezium-decimal)"],
    ['float8', 'float', "'tolerance'"],
    ['timestamp', 'timestamp_ms', "'precision'"],
    ['timestamp', 'date', ''],
    ['timestamptz', 'bigint', "'encoding' (epoch-seconds, epoch-millis, epoch-micros, epoch-nanos)"],
    ['interval', 'bigint', "'encoding' (interval-micros)"],
    ['text', 'int', ''],
    ['bigint[]', 'int[]', ''],
  ]
  const columns = (side) => cases.map((types, at) => `c${at} ${types[side]}`).join()
  const { findings } = await compare(table(columns(0)), typedTable(columns(1)), {}, { aspect: 'schema' })
  const advice = findings.map(({ kind, detail }) => [
    kind,
    /declare the column's (.*)\.$/.exec(detail)?.[1] ?? '',
  ])
  expect(advice).toEqual(cases.map(([, , declaration]) => ['column_type', declaration]))
})

test('Postgres’s type decides when the lake stands first', async () => {
  const stored = await table('id int primary key, d date, n numeric', `(1, '2024-03-01', 1.50)`)
  const copy = (days) => typedTable('id int, d int, n text', `(1, ${days}, '1.5')`)
  expect(await differences(copy(19783), stored, { key: ['id'] })).toEqual([])
  expect(await differences(copy(19784), stored, { key: ['id'] })).toEqual(['changed 1 d'])
})

test('MySQL’s BOOLEAN equals a boolean, if it is 0 or 1', async () => {
  const integers = typedTable('id int, ok tinyint', '(1, 0), (2, 1), (3, 2)')
  const { schema, ...snapshot } = await integers.snapshot()
  const columns = schema.columns.map((column) => ({
    ...column,
    type: { ...column.type, flag: column.name === 'ok' },
  }))
  const flags = { ...integers, snapshot: async () => ({ ...snapshot, schema: { columns, key: ['id'] } }) }
  const booleans = await table('id int primary key, ok boolean', '(1, false), (2, true), (3, true)')
  expect(await differences(flags, booleans)).toEqual(['changed 3 ok'])
  expect(await differences(booleans, flags)).toEqual(['changed 3 ok'])
})

// Debezium's microseconds overflow after the year 294246, and Spark stores the result.
test.for(['timestamp', 'timestamptz'])('a %s that DuckDB cannot print is a finding', async (type) => {
  const source = await table(`id int primary key, v ${type}`, `(1, '294276-12-31'), (2, '2024-03-01')`)
  const wrapped = `make_${type}(-9223372036853775810)`
  const target = typedTable(`id int, v ${type}`, `(1, ${wrapped}), (2, '2024-03-01')`)
  expect(await differences(source, target)).toEqual(['changed 1 v'])
  expect(await differences(source, target, { columns: { v: { tolerance: 1 } } })).toEqual(['changed 1 v'])
})

test('a byte-order mark at the start of a value is part of it', async () => {
  const target = typedTable('id int, v text', `(1, chr(65279) || 'a')`)
  expect(await target.rows()).toEqual([{ id: 1, v: '\ufeffa' }])
  const source = await table('id int primary key, v text', `(1, '\ufeffa')`)
  expect(await differences(source, target, { columns: { v: { transform: ({ v }) => v } } })).toEqual([])
})
