import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { causes } from '../../../src/diagnose/cause-catalog.js'
import { nameCauses } from '../../../src/diagnose/causes.js'

const of = (type, more) => ({ type, nativeType: type.kind, nullable: true, ...more })
const text = of({ kind: 'text' })
const json = of({ kind: 'json' })
const bytea = of({ kind: 'binary' })
const list = of({ kind: 'array', element: { kind: 'text' } })
const int = of({ kind: 'integer', bits: 64 })
const price = of({ kind: 'decimal', precision: 8, scale: 2 })
const numeric = of({ kind: 'decimal' })
const double = of({ kind: 'float', bits: 64 })
const date = of({ kind: 'date' })
const time = of({ kind: 'time', precision: 6, zoned: false })
const stamp = of({ kind: 'timestamp', precision: 6, zoned: false })
const placeholder = '__debezium_unavailable_value'

const changed = (...columns) => ({ kind: 'changed', key: { id: 1 }, cause: 'unexplained', columns })
const schemaOf = (columns) => ({
  key: ['id'],
  columns: Object.entries(columns).map(([name, column]) => ({ name, ...column })),
})

/** The causes of rows that differ in one column, each given as `[source, target]`. */
function named(column, ...rows) {
  const findings = rows.map(([source, target]) => changed({ name: 'c', source, target }))
  return nameCauses(findings, schemaOf({ c: column })).map(({ cause }) => cause)
}

const cases = [
  ['toast_placeholder', text, 'long', placeholder],
  ['toast_placeholder', text, 'long', 'java.lang.Object@5e9f23b4'],
  ['toast_placeholder', bytea, Uint8Array.of(1), Buffer.from(placeholder)],
  ['toast_placeholder', bytea, Uint8Array.of(1), 'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=='],
  ['toast_placeholder', list, ['a'], [placeholder]],
  ['toast_placeholder', list, [1], [...Buffer.from(placeholder)]],
  ['toast_placeholder', list, [1n], [...Buffer.from(placeholder)].map(BigInt)],
  ['toast_placeholder', list, ['a'], ['b68a35a7-17ad-35b3-af2a-ae46edb4545a']],
  ['toast_placeholder', json, { a: 'b' }, { [placeholder]: placeholder }],
  ['default_for_null', { ...of({ kind: 'boolean' }), default: 'false' }, null, false],
  ['default_for_null', { ...int, default: "'-7'::integer" }, null, -7n],
  ['default_for_null', { ...price, default: '1.5' }, null, '1.50'],
  ['default_for_null', { ...text, default: "'it''s'::character varying" }, null, "it's"],
  ['default_for_null', { ...json, default: `'{"a": 1}'::jsonb` }, null, '{"a":1}'],
  ['default_for_null', { ...list, default: "'{a,b}'::text[]" }, null, ['a', 'b']],
  [
    'default_for_null',
    { ...stamp, default: "'2024-03-01 02:00:00+02'::timestamptz" },
    null,
    '2024-03-01T00:00:00Z',
  ],
  ['default_for_null', { ...stamp, default: 'now()' }, null, '1970-01-01T00:00:00'],
  ['generated_column', { ...int, generated: true }, 42n, null],
  ['backfilled_column', { ...int, backfilled: true, default: '7' }, 7n, null],
  ['backfilled_column', { ...stamp, backfilled: true, default: 'now()' }, '2024-03-01T00:00:00', null],
  ['non_finite_number', numeric, 'NaN', null],
  ['non_finite_number', numeric, '-Infinity', 'NEGATIVE_INFINITY'],
  ['non_finite_number', double, Number.POSITIVE_INFINITY, null],
  ['decimal_as_bytes', price, '19.99', 'B88='],
  ['decimal_as_bytes', price, '-19.99', '+DE='],
  ['decimal_as_bytes', price, '19.99', Uint8Array.of(7, 0xcf)],
  ['decimal_as_bytes', numeric, '19.990', '{"scale":2,"value":"B88="}'],
  ['decimal_as_bytes', numeric, '19.99', { scale: 2, value: Uint8Array.of(7, 0xcf) }],
  ['decimal_misread', price, '19.99', '1999.00'],
  ['decimal_misread', price, '-19.99', '635.37'],
  ['integer_overflow', int, 3_000_000_000n, -1_294_967_296],
  ['float_rounding', int, 9_007_199_254_740_993n, 9_007_199_254_740_992n],
  ['float_rounding', numeric, '0.12345678901234567891', 0.12345678901234568],
  ['float_rounding', double, 0.1, 0.10000000149011612],
  ['number_rounded', numeric, '1.23556', '1.24'],
  ['number_rounded', numeric, '-1.239', '-1.23'],
  ['number_rounded', price, '19.99', 19],
  ['zone_shift', stamp, '2024-03-01T12:00:00.000123', '2024-03-01T06:30:00.000123Z'],
  ['zone_shift', stamp, '2024-03-01T01:00:00Z', '2024-02-29T17:00:00Z'],
  ['wrong_time_unit', stamp, '2024-03-01T00:00:00', '1970-01-20T18:47:31.2'],
  ['wrong_time_unit', stamp, '1970-01-20T18:47:31.2', '2024-03-01T00:00:00'],
  ['wrong_time_unit', stamp, '2024-03-01T00:00:00', '+056134-01-06T00:00:00'],
  ['wrong_time_unit', stamp, '2024-03-01T00:00:00.123456', 1_709_251_200_123n],
  ['wrong_time_unit', time, '12:00:00', '00:00:43.2'],
  ['time_rounded', stamp, '2024-03-01T12:00:00.1239', '2024-03-01T12:00:00.123'],
  ['time_rounded', stamp, '2024-03-01T23:59:59.9', '2024-03-02T00:00:00'],
  ['time_rounded', stamp, '1960-03-01T12:00:00.1239', '1960-03-01T12:00:00.123'],
  ['extreme_date', stamp, 'infinity', '+294247-01-10T04:00:25.2'],
  ['extreme_date', date, '-000199-05-01', '0200-05-01'],
  ['extreme_date', date, '0001-01-01', '0001-01-03'],
  ['binary_as_text', bytea, Uint8Array.of(255, 254), '//4='],
  ['binary_as_text', bytea, Uint8Array.of(255, 254), Buffer.from('fffe')],
  ['null_as_text', text, null, 'NULL'],
  ['empty_as_null', text, '', null],
  ['text_garbled', text, 'café', 'cafÃ©'],
  ['text_garbled', text, 'a 🙂 b', 'a ?? b'],
  ['text_trimmed', text, ' a ', 'a'],
  ['text_truncated', text, 'é'.repeat(300), 'é'.repeat(255)],
]

test.each(cases)('%s, case %#', (cause, column, source, target) => {
  expect(named(column, [source, target])).toEqual([cause])
})

test.each([
  ['other text', text, 'shipped', 'paid'],
  ['text that an update appended to', text, 'Buy milk (done)', 'Buy milk'],
  ['text that gained a question mark', text, 'why', 'why?'],
  ['a placeholder that the source holds too', text, `${placeholder} 2`, `${placeholder} 1`],
  ['NULL against another value than the default', { ...int, default: '7' }, null, 8n],
  ['NULL against a real time', { ...stamp, default: 'now()' }, null, '2024-03-01T00:00:00'],
  ['NULL against zero, without a default', int, null, 0n],
  ['an added column that was written since', { ...int, backfilled: true, default: '7' }, 8n, null],
  ['a generated column with an older value', { ...int, generated: true }, 42n, 40n],
  ['a counter that is one behind', int, 8n, 7n],
  ['an older, round price', price, '10.50', '10.00'],
  ['a float that was round before', double, 10.5, 10],
  ['a microsecond', stamp, '2024-03-01T12:00:00.123457', '2024-03-01T12:00:00.123456'],
  ['a day', stamp, '2024-03-02T12:00:00', '2024-03-01T12:00:00'],
  ['times in a text column', text, '2024-03-01T12:00:00', '2024-03-01T13:00:00'],
  ['an older date for infinity', date, 'infinity', '2024-03-01'],
])('no cause for %s', (_, column, source, target) => {
  expect(named(column, [source, target])).toEqual(['unexplained'])
})

test('other rows are evidence, for and against', () => {
  const rounded = [
    ['10.50', '10.00'],
    ['3.25', '3.00'],
    ['7.99', '7.00'],
  ]
  expect(named(price, ...rounded)).toEqual(Array(3).fill('number_rounded'))
  expect(named(text, ['abcdefg', 'abcde'], ['uvwxyz', 'uvwxy'])).toEqual(Array(2).fill('text_truncated'))
  expect(named(text, ['todo 1!', 'todo 1'], ['todo 2!', 'todo 2'])).toEqual(Array(2).fill('unexplained'))
  const moved = ['13:00:00', '13:07:00', '12:00:09'].map((source) => [source, '12:00:00'])
  expect(named(time, ...moved)).toEqual(Array(3).fill('unexplained'))
})

test('beside an unexplained cell, only a conclusive cause stands', () => {
  const schema = schemaOf({ body: text, qty: { ...int, default: '7' }, status: text })
  const body = { name: 'body', source: 'long', target: placeholder }
  const qty = { name: 'qty', source: null, target: 7n }
  const status = { name: 'status', source: 'shipped', target: 'paid' }
  const findings = nameCauses([changed(qty, status), changed(status, body), changed(body, qty)], schema)
  expect(findings.map(({ cause, columns }) => [cause, ...columns.map((cell) => cell.cause)])).toEqual([
    ['unexplained', undefined, undefined],
    ['toast_placeholder', 'unexplained', undefined],
    ['toast_placeholder', undefined, 'default_for_null'],
  ])
})

test('a missing column is explained when it is generated, and a cause that is set stays', () => {
  const schema = schemaOf({ a: { ...int, generated: true }, b: text })
  const absent = (name) => ({ ...changed({ name, source: 'text', target: null }), kind: 'missing_column' })
  const traced = { ...changed({ name: 'b', source: '', target: null }), cause: 'traced' }
  expect(nameCauses([absent('a'), absent('b'), traced], schema).map(({ cause }) => cause)).toEqual([
    'generated_column',
    'unexplained',
    'traced',
  ])
})

test('any value may stand in any column', () => {
  const value = fc.oneof(
    fc.jsonValue(),
    fc.double(),
    fc.bigInt(),
    fc.uint8Array(),
    fc.constantFrom({ toString: 'x' }, [{ toString: 'x' }], '99999999999999999999-01-01', '1e999'),
    fc.constantFrom(...cases.flatMap((row) => row.slice(2))),
  )
  const column = fc.constantFrom(...cases.map((row) => row[1]))
  const property = fc.property(column, value, value, (column, source, target) => {
    expect([...Object.keys(causes), 'unexplained']).toContain(named(column, [source, target])[0])
  })
  fc.assert(property, { seed: 1, numRuns: 5000 })
})

test('docs/causes.md lists every cause, and no other', () => {
  const page = readFileSync(new URL('../../../docs/causes.md', import.meta.url), 'utf8')
  const listed = [...page.slice(page.indexOf('## Causes')).matchAll(/^\| `(\w+)` +\|/gm)].map(
    ([, name]) => name,
  )
  expect(listed.sort()).toEqual(Object.keys(causes).sort())
})
