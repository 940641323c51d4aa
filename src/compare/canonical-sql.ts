import { type ColumnType, isPadded } from '../model/schema.js'
import type { Value } from '../model/values.js'
import { areEqual, canonical } from '../values/canonical.js'
import { decimalText } from '../values/decimals.js'
import { defaultEncoding } from '../values/encodings.js'
import { commonText, fitsInt64, isCharacters, isOwnCanonicalText } from '../values/fast-path.js'
import { numberKinds, temporalKinds } from '../values/quantities.js'
import { isVerbatim } from '../values/rules.js'
import type { DiffEngine } from './engine.js'
import {
  areBothText,
  type BySide,
  bySide,
  type Field,
  type FieldPair,
  isText,
  storedValue,
  when,
} from './fields.js'
import { matches, numericSql } from './numeric-sql.js'

/** DuckDB's SQL for the field's `canonical` text. It calls that function only for values that are not common. */
export function canonicalSql(engine: DiffEngine, field: Field): string {
  const fast = fastSql(field)
  if (fast?.complete) return fast.sql
  const slow = engine.call((cell = null) => canonical(storedValue(cell, field), field.rules), field.sql)
  return fast ? `coalesce(${fast.sql}, CASE WHEN ${field.sql} IS NOT NULL THEN ${slow} END)` : slow
}

/** SQL for each side, of one type, that is equal exactly when the values are. */
export function comparableSql(engine: DiffEngine, pair: FieldPair): BySide<string> {
  const { source, target } = pair
  const { type } = source.rules
  const alike = source.storedAs.kind === type.kind && target.storedAs.kind === type.kind
  if (alike && isVerbatim(source.rules)) {
    if (type.kind === 'boolean') return bySide((side) => cast(pair[side], 'BOOLEAN'))
    if (type.kind === 'float') return bySide((side) => floatSql(pair[side], type.bits))
    if (fitsInt64(source.storedAs) && fitsInt64(target.storedAs))
      return bySide((side) => cast(pair[side], 'BIGINT'))
  }
  return bySide((side) => canonicalSql(engine, pair[side]))
}

/** Whether the two sides' values are equal, as a condition that is never NULL. Its cheapest tests come first. */
export function sameSql(engine: DiffEngine, pair: FieldPair): string {
  const { source, target, tolerance } = pair
  const { type, encoding } = source.rules
  const tests: string[] = []
  if (areBothText(pair)) tests.push(`${source.sql}::VARCHAR = ${target.sql}::VARCHAR`)
  tests.push(`${source.sql} IS NULL AND ${target.sql} IS NULL`)
  const numeric = isText(source) && isText(target) ? undefined : numericSql(pair)
  // Different numbers settle it too, unless a tolerance may still let them pass.
  const settled =
    numeric &&
    `WHEN ${numeric.join(' = ')} THEN true ${tolerance ? '' : `WHEN ${numeric.join(' <> ')} THEN false`}`
  if (tolerance && numberKinds.includes(type.kind) && (!encoding || encoding === 'double')) {
    const [a, b] = [source, target].map((field) => `TRY_CAST(${cast(field, 'VARCHAR')} AS DOUBLE)`)
    // The margin covers the rounding error of doubles. A difference within it is left to the exact test
    // below.
    tests.push(`abs(${a} - ${b}) + (abs(${a}) + abs(${b})) * 1e-14 < '${decimalText(tolerance)}'::DOUBLE`)
  }
  tests.push(notDistinct(comparableSql(engine, pair)))
  if (tolerance) {
    const isWithin = (a: Value = null, b: Value = null) =>
      areEqual(storedValue(a, source), storedValue(b, target), [source.rules, target.rules], tolerance)
    tests.push(`${engine.call((a, b) => String(isWithin(a, b)), source.sql, target.sql)} = 'true'`)
  }
  return `CASE ${settled ?? ''} ${tests.map((test) => `WHEN ${test} THEN true`).join(' ')} ELSE false END`
}

export const notDistinct = ({ source, target }: BySide<string>) => `${source} IS NOT DISTINCT FROM ${target}`
const cast = (field: Field, type: string) => `CAST(${field.sql} AS ${type})`

function floatSql(field: Field, bits: number): string {
  const own =
    field.storedAs.kind === 'float' && field.storedAs.bits === 32
      ? cast(field, 'FLOAT')
      : cast(field, 'DOUBLE')
  return bits === 32 ? `coalesce(TRY_CAST(${own} AS FLOAT)::DOUBLE, ${own}::DOUBLE)` : `${own}::DOUBLE`
}

/** SQL for canonical text. Unless it is `complete`, it gives NULL for a value that is left to `canonical`. */
interface FastSql {
  sql: string
  complete?: boolean
}

const only = (condition: string, sql: string): FastSql => ({ sql: when(condition, sql) })
const withoutZeros = (text: string) =>
  `CASE WHEN contains(${text}, '.') THEN rtrim(rtrim(${text}, '0'), '.') ELSE ${text} END`

function fastSql(field: Field): FastSql | undefined {
  const { storedAs, rules, postgresText } = field
  const { type } = rules
  if (rules.precision !== undefined || rules.encoding === 'double') return undefined
  const text = cast(field, 'VARCHAR')
  if (temporalKinds.includes(type.kind)) return fastTime(field, text)
  if (rules.encoded) return undefined
  switch (type.kind) {
    case 'text':
    case 'enum':
      if (!isCharacters(storedAs)) return undefined
      return { sql: isPadded(type) ? `rtrim(${text}, ' ')` : text, complete: true }
    case 'integer':
    case 'decimal':
    case 'money':
      if (storedAs.kind === 'integer') return { sql: text, complete: true }
      if (storedAs.kind === 'money')
        return { sql: withoutZeros(`translate(${text}, '$,', '')`), complete: true }
      if (storedAs.kind !== 'decimal' && storedAs.kind !== 'text') return undefined
      return only(matches(text, commonText.number), withoutZeros(text))
    case 'uuid':
      if (storedAs.kind === 'uuid') return { sql: text, complete: true }
      if (storedAs.kind !== 'text') return undefined
      return only(matches(text, '[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}'), `lower(${text})`)
    case 'binary':
      if (storedAs.kind !== 'binary') return undefined
      return { sql: postgresText ? text : String.raw`('\x' || lower(hex(${field.sql})))`, complete: true }
    case 'array':
      return storedAs.kind === 'array' ? fastArray(field, type.element, storedAs.element) : undefined
    default:
      return undefined
  }
}

const tickSql: Record<string, string> = {
  'epoch-millis': 'make_timestamp_ms',
  'epoch-micros': 'make_timestamp',
}

function fastTime(field: Field, anyText: string): FastSql | undefined {
  const { storedAs, rules } = field
  // DuckDB can hold timestamps that it cannot print, and trying to is a fatal error for the whole database.
  const text =
    storedAs.kind === 'timestamp' && storedAs.precision <= 6 && !field.postgresText
      ? when(`${field.sql} BETWEEN '0001-01-01' AND '10000-01-01'`, anyText)
      : anyText
  const { type } = rules
  const encoding = rules.encoded ? rules.encoding : undefined
  if (storedAs.kind === 'integer')
    return fastEpoch(`TRY_CAST(${text} AS BIGINT)`, type, encoding ?? defaultEncoding(type))
  if (encoding || (storedAs.kind !== type.kind && storedAs.kind !== 'text')) return undefined
  if (type.kind === 'date') return only(matches(text, commonText.date), text)
  const pattern = type.kind === 'time' ? String.raw`${commonText.time(9)}(Z|\+00)?` : commonText.timestamp(9)
  const bare = `replace(replace(replace(${text}, '+00', ''), 'Z', ''), 'T', ' ')`
  return only(matches(text, pattern), withoutZeros(bare))
}

/** Within the years 1000 to 9999, which DuckDB writes as ISO 8601 does. */
function fastEpoch(ticks: string, type: ColumnType, encoding = ''): FastSql | undefined {
  if (encoding === 'epoch-days') {
    return only(`${ticks} BETWEEN -354285 AND 2932896`, `(DATE '1970-01-01' + ${ticks}::INTEGER)::VARCHAR`)
  }
  if (!tickSql[encoding] || type.kind === 'date') return undefined
  const perSecond = encoding === 'epoch-millis' ? '000' : '000000'
  const moment = `${tickSql[encoding]}(${ticks})`
  return type.kind === 'time'
    ? only(`${ticks} >= 0 AND ${ticks} < 86400${perSecond}`, `${moment}::TIME::VARCHAR`)
    : only(`${ticks} BETWEEN -30610224000${perSecond} AND 253402300799${perSecond}`, `${moment}::VARCHAR`)
}

function fastArray(
  { sql, postgresText }: Field,
  element: ColumnType,
  storedAs: ColumnType,
): FastSql | undefined {
  const types = [element, storedAs]
  if (!types.every(isOwnCanonicalText) && !types.every(({ kind }) => kind === 'integer')) return undefined
  if (postgresText) return { sql, complete: true }
  const item = String.raw`CASE WHEN item IS NULL THEN 'NULL'
    WHEN regexp_matches(item, '(?i)^$|^null$|[{}",\\ \t\n\r\v\f]')
    THEN '"' || replace(replace(item, '\', '\\'), '"', '\"') || '"' ELSE item END`
  const items = `list_transform(CAST(${sql} AS VARCHAR[]), lambda item: ${item})`
  return { sql: `('{' || array_to_string(${items}, ',') || '}')`, complete: true }
}
