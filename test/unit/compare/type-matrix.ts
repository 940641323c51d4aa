import { quoteName, quoteText } from '../../../src/model/sql.js'

/**
 * Each Postgres type with its edge values. No two in a list are equal, and neighbours differ as little as
 * the type allows, so moving each value up one row makes the smallest change to every cell. NULL ends each list.
 */
export type Matrix = Record<string, string[]>

export const customTypes = `
  CREATE EXTENSION IF NOT EXISTS hstore;
  CREATE TYPE matrix_mood AS ENUM ('', 'NULL', 'ok', 'OK', 'très, "bien"');
  CREATE DOMAIN matrix_price AS numeric(8,2);
  CREATE DOMAIN matrix_code AS varchar(5);
  CREATE DOMAIN matrix_count AS bigint`

const words = (text) => text.trim().split(/\s+/)
const nines = (count) => '9'.repeat(count)
const integers = (bits) => {
  const limit = 2n ** BigInt(bits - 1)
  return [-limit, 1n - limit, -1, 1, limit - 2n, limit - 1n, 0].map(String)
}

const special = words('NaN Infinity -Infinity')
export const numbers: Matrix = {
  boolean: ['true', 'false'],
  smallint: integers(16),
  integer: integers(32),
  bigint: ['9007199254740992', '9007199254740993', ...integers(64)],
  oid: words('4294967295 4294967294 0'),
  'numeric(8,2)': words('999999.99 999999.98 -999999.99 -0.01 0.01 0.50 100 10 NaN 0'),
  'numeric(20,0)': words(`9007199254740992 9007199254740993 ${nines(20)} 100 10 0`),
  'numeric(38,10)': words(`${nines(28)}.${nines(10)} ${nines(28)}.${nines(9)}8 -0.0000000001 0`),
  'numeric(50,20)': words(`${nines(30)}.${nines(20)} ${nines(30)}.${nines(19)}8 1e-20 0`),
  'numeric(3,-2)': words('99900 99800 -100 0'),
  'numeric(2,5)': words('0.00099 0.00098 0'),
  numeric: [
    ...words(`1.0001 1.00010000000000000001 1.50 150 ${nines(300)} 1e300 1e-300 -1e-300`),
    ...special,
    '0',
  ],
  real: [...words('0.1 0.10000001 16777216 16777218 3.4028235e38 3.4028233e38 1e-45'), ...special, '-0'],
  'double precision': [
    ...words('0.3 0.30000000000000004 1.7976931348623157e308 1.7976931348623155e308 1e23 5e-324'),
    ...special,
    '-0',
  ],
  money: words('92233720368547758.07 92233720368547758.06 -92233720368547758.08 -1234.50 1234.50 0.01 0'),
  matrix_price: words('19.99 19.98 -19.99 0'),
  matrix_count: integers(64),
}

const uuid = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1'
export const texts: Matrix = {
  text: [
    ...['a', 'A', 'A ', 'A\n', 'A\r\n', '\u00e9', 'e\u0301', '😀', '😁', '\ufeffשלום', '1', '1.0'],
    ...['"a",\'b\'\\', '\\N', '\n\x01,', ' ', '', 'null', 'NULL'],
  ],
  'varchar(5)': ['ab', 'ab ', '日本語です', '日本語でし', ''],
  'char(5)': ['ab', ' ab', 'ab\t', 'abcde', ''],
  matrix_code: ['a', 'A', ''],
  matrix_mood: ['ok', 'OK', 'très, "bien"', '', 'NULL'],
  bytea: words('\\x00 \\x0000 \\xff \\xfe \\xfbff \\xc328 \\x4e554c4c \\x'),
  uuid: [`${uuid}1`, `${uuid}2`, 'f'.repeat(32), '0'.repeat(32)],
  json: ['{"b": 1,  "a": 2}', '{"b": 2,  "a": 1}', '"\\u0000"', '"\\u0001"', '1e400', '1e401', '""', 'null'],
  jsonb: [
    ...words('{"a":9007199254740992} {"a":9007199254740993} {"a":"9007199254740993"} {"a":null} {} []'),
    ...words('[1,2] [2,1] 0.1 0.10000000000000000001 "é😀" true "true" "null" null'),
  ],
  xml: ['<a>é</a>', '<a>é </a>', ''],
  inet: words('10.0.0.1 10.0.0.1/31 ::ffff:10.0.0.1 ::1'),
  cidr: words('10.0.0.0/8 10.0.0.0/9 2001:db8::/32'),
  macaddr: words('08:00:2b:01:02:03 08:00:2b:01:02:04'),
  macaddr8: words('08:00:2b:01:02:03:04:05 08:00:2b:01:02:03:04:06'),
  'bit(1)': words('1 0'),
  'bit(10)': words('1000000000 0000000001 1111111111 0000000000'),
  'varbit(12)': [...words('101 1010 01010 111111111111 0'), ''],
  varbit: [...words('101 1010 01010 0'), ''],
  point: words('(1,2) (2,1) (0.3,1e300) (0.30000000000000004,1e300)'),
  tsvector: ['a b', 'a:1 b', ''],
  hstore: ['b=>1, a=>2', 'b=>2, a=>1', 'a=>NULL', 'a=>"NULL"', ''],
}

const precisions = [0, 1, 2, 3, 4, 5, 6]
const tick = (digits) => (digits ? `0.${'1'.padStart(digits, '0')}` : '1')
const lastTick = (digits) => (digits ? `59.${nines(digits)}` : '59')
const atEachPrecision = (name, values) =>
  Object.fromEntries(precisions.map((digits) => [`${name}(${digits})`, values(digits)]))

const moments = (zone) => (digits) => [
  // The hour that Europe skips in spring, and the one that it has twice in autumn.
  `2024-03-31 02:30:00${zone}`,
  `2024-03-31 02:30:0${tick(digits)}${zone}`,
  ...(zone ? ['2024-10-27 02:30+02', '2024-10-27 02:30+01'] : ['2024-10-27 02:30']),
  `1969-12-31 23:59:${lastTick(digits)}${zone}`,
  `1582-10-10 00:00${zone}`,
  `0001-01-01 00:00${zone}`,
  `0001-01-01 00:00${zone} BC`,
  `4713-01-01 00:00${zone} BC`,
  `9999-12-31 23:59:${lastTick(digits)}${zone}`,
  `10000-01-01 00:00${zone}`,
  `294246-12-31 23:59:${lastTick(digits)}${zone}`,
  `294276-12-31 23:59:${lastTick(digits)}${zone}`,
  'infinity',
  '-infinity',
  `1970-01-01 00:00${zone}`,
]

export const times: Matrix = {
  date: [
    ...[
      '2024-02-29',
      '2024-03-01',
      '1969-12-31',
      '1582-10-10',
      '0044-03-15',
      '0044-03-15 BC',
      '4713-01-01 BC',
    ],
    ...words('0001-01-01 9999-12-31 10000-01-01 5874897-12-31 infinity -infinity 1970-01-01'),
  ],
  ...atEachPrecision('time', (digits) => [
    `23:59:${lastTick(digits)}`,
    '24:00',
    '00:00',
    `00:00:0${tick(digits)}`,
  ]),
  ...atEachPrecision('timetz', (digits) => ['12:00Z', `12:00:0${tick(digits)}Z`, '01:00+05:30', '23:00-08']),
  ...atEachPrecision('timestamp', moments('')),
  ...atEachPrecision('timestamptz', moments('Z')),
  interval: [
    ...words(
      'P1M P30D PT720H P1Y2M3DT4H5M6.789012S P1Y2M3DT4H5M6.789013S P-1M2DT-3H PT-0.000001S PT0.000001S',
    ),
    ...words('P178000000Y PT2147483647H infinity -infinity PT0S'),
  ],
  'interval(3)': words('PT0.001S PT0.002S PT0S'),
}

export const collections: Matrix = {
  'integer[]': words('{1,2} {2,1} {2,1,NULL} {{1,2},{3,4}} {1,2,3,4} [0:3]={1,2,3,4} {NULL} {}'),
  'bigint[]': words('{9007199254740992} {9007199254740993} {}'),
  'boolean[]': words('{t,f} {t,NULL} {}'),
  'real[]': words('{0.1} {0.10000001} {NaN,Infinity}'),
  'double precision[]': words('{0.3} {0.30000000000000004} {NaN,-Infinity}'),
  'numeric(8,2)[]': words('{1.50,NULL} {1.51,NULL} {}'),
  'numeric[]': words(`{1.50,NaN} {1.5,${nines(50)}}`),
  'text[]': [...words('{a,b} {"a,b"} {NULL} {"NULL"} {é,"\\"\\\\","{}"} {{a},{b}}'), '{" "}', '{""}', '{}'],
  'char(3)[]': ['{a}', '{" a"}'],
  'matrix_mood[]': words('{ok,"NULL"} {ok,NULL} {}'),
  'uuid[]': [`{${uuid}1}`, `{${uuid}2,NULL}`],
  'bytea[]': words('{"\\\\x00"} {"\\\\x01"} {"\\\\x",NULL}'),
  'jsonb[]': words('{"[1,2]"} {1,2} {"null"} {NULL}'),
  'date[]': words('{2024-02-29} {2024-03-01,NULL} {infinity}'),
  'time[]': words('{12:00:00.000001} {12:00:00.000002}'),
  'timestamp[]': words('{2024-03-01T00:00:00.000001} {2024-03-01T00:00:00.000002} {infinity}'),
  'timestamptz[]': words('{2024-03-01T00:00:00.000001Z} {2024-03-01T00:00:00.000002Z} {infinity}'),
  'inet[]': words('{10.0.0.1} {10.0.0.2}'),
  'interval[]': words('{P1M} {P30D}'),
  int4range: words('[1,5) [1,5] [1,) (,) empty'),
  int8range: words('[9007199254740992,) [9007199254740993,)'),
  numrange: words('[1.50,2) (1.50,2) (1.50000000000000000001,2) empty'),
  daterange: words('[2024-02-29,2024-03-01) [2024-02-29,infinity) [2024-02-29,)'),
  tsrange: words('[2024-03-01,) [2024-03-01T00:00:00.000001,)'),
  tstzrange: words('[2024-10-27T02:30+02,) [2024-10-27T02:30+01,) [2024-10-27T02:30:00.000001+01,)'),
  int4multirange: words('{[1,3),[5,7)} {[1,3),[5,8)} {}'),
}

const megabytes = (last, filler = 'x') => filler.repeat(3_000_000) + last
export const large: Matrix = {
  text: [megabytes('é'), megabytes('è')],
  bytea: [`\\x${megabytes('00', 'ab')}`, `\\x${megabytes('01', 'ab')}`],
  jsonb: [`["${megabytes('a')}"]`, `["${megabytes('b')}"]`],
}

/** Such as `numeric_8_2` and `text_array`: lakes allow few characters in a name. */
export const columnFor = (type) =>
  type.replace('[]', '_array').replace('-', 'minus').replace(/\W+/g, '_').replace(/_$/, '')

export const columnsOf = (matrix) =>
  ['id int primary key', ...Object.keys(matrix).map((type) => `${quoteName(columnFor(type))} ${type}`)].join(
    ', ',
  )

/** A `VALUES` list. Row n has the nth value of each type or, if `shifted`, its neighbour. */
export function rowsOf(matrix: Matrix, { shifted = false, firstId = 0 } = {}) {
  const lists = Object.values(matrix).map((values) =>
    shifted ? [...values.slice(1), null, values[0]] : values,
  )
  const height = Math.max(...Object.values(matrix).map((values) => values.length)) + 1
  const row = (at) => lists.map((values) => (typeof values[at] === 'string' ? quoteText(values[at]) : 'NULL'))
  return Array.from({ length: height }, (_, at) => `(${firstId + at}, ${row(at)})`).join(', ')
}

/** The ids of the rows in which the findings have this type's column. */
export const changedIds = (findings, type) =>
  findings
    .filter(({ kind, columns }) => kind === 'changed' && columns.some(({ name }) => name === columnFor(type)))
    .map(({ key }) => key.id)

/** The ids of the rows that a shift changes. */
export const idsOf = (values) => [...values.keys(), values.length]

const pastMicroseconds = (name) =>
  Object.fromEntries(precisions.map((digits) => [`${name}(${digits})`, /^294276/]))

/** The values that the reference pipeline cannot carry, by type. docs/types.md says why. */
export const lostValues = {
  'numeric(8,2)': /NaN/,
  'varbit(12)': /^0.|^$/,
  varbit: /^0.|^$/,
  ...pastMicroseconds('timestamp'),
  ...pastMicroseconds('timestamptz'),
  interval: /infinity/,
  'integer[]': /^\{\{|^\[/,
  'text[]': /^\{\{/,
  'numeric[]': /NaN/,
  'matrix_mood[]': /,NULL/,
}

/** Debezium leaves these columns out of its events. */
export const lostTypes = ['interval[]']

/** The ids of the rows whose value matches. */
export const idsMatching = (values, pattern) => [...values.keys()].filter((id) => pattern?.test(values[id]))
