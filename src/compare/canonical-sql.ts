import type { ColumnType } from '../model/schema.js'
import { canonical, isNear } from '../values/canonical.js'
import { decimalText } from '../values/decimals.js'
import { defaultEncoding } from '../values/encodings.js'
import { numberKinds } from '../values/quantities.js'
import type { DiffEngine } from './engine.js'
import { type Field, type FieldPair, heldValue } from './fields.js'
import { quickSql } from './quick.js'

/** SQL for the field's `canonical` text. SQL itself spells the usual values, and leaves the rest to that function. */
export function canonicalSql(engine: DiffEngine, field: Field): string {
  const usual = usualSql(field)
  if (usual?.complete) return usual.sql
  const any = engine.call((cell = null) => canonical(heldValue(cell, field), field.reading), field.sql)
  return usual ? `coalesce(${usual.sql}, CASE WHEN ${field.sql} IS NOT NULL THEN ${any} END)` : any
}

/** SQL for each side, of one type, that is equal exactly when the values are. */
export function comparableSql(engine: DiffEngine, pair: FieldPair): [source: string, target: string] {
  const { source, target } = pair
  const { type, encoding, precision } = source.reading
  const alike = source.held.kind === type.kind && target.held.kind === type.kind
  if (alike && !encoding && precision === undefined) {
    if (type.kind === 'boolean') return [cast(source, 'BOOLEAN'), cast(target, 'BOOLEAN')]
    if (type.kind === 'float') return [floatSql(source, type.bits), floatSql(target, type.bits)]
    if (fitsBigint(source.held) && fitsBigint(target.held))
      return [cast(source, 'BIGINT'), cast(target, 'BIGINT')]
  }
  return [canonicalSql(engine, source), canonicalSql(engine, target)]
}

/** A condition, never NULL, over a row of each side. Its cheapest tests come first. */
export function sameSql(engine: DiffEngine, pair: FieldPair): string {
  const { source, target, tolerance } = pair
  const { type, encoding } = source.reading
  const tests: string[] = []
  if (isText(source) && isText(target) && !encoding)
    tests.push(`${source.sql}::VARCHAR = ${target.sql}::VARCHAR`)
  tests.push(`${source.sql} IS NULL AND ${target.sql} IS NULL`)
  const quick = isText(source) && isText(target) ? undefined : quickSql(pair)
  // Where they differ by a hair, a tolerance may still let them pass.
  const settled =
    quick && `WHEN ${quick.join(' = ')} THEN true ${tolerance ? '' : `WHEN ${quick.join(' <> ')} THEN false`}`
  if (tolerance && numberKinds.includes(type.kind) && (!encoding || encoding === 'double')) {
    const [a, b] = [source, target].map((field) => `TRY_CAST(${cast(field, 'VARCHAR')} AS DOUBLE)`)
    // The margin is more than doubles can be off by.
    tests.push(`abs(${a} - ${b}) + (abs(${a}) + abs(${b})) * 1e-14 < '${decimalText(tolerance)}'::DOUBLE`)
  }
  tests.push(comparableSql(engine, pair).join(' IS NOT DISTINCT FROM '))
  if (tolerance) {
    const near = engine.call(
      (a = null, b = null) =>
        String(
          isNear(heldValue(a, source), heldValue(b, target), [source.reading, target.reading], tolerance),
        ),
      source.sql,
      target.sql,
    )
    tests.push(`${near} = 'true'`)
  }
  return `CASE ${settled ?? ''} ${tests.map((test) => `WHEN ${test} THEN true`).join(' ')} ELSE false END`
}

const cast = (field: Field, type: string) => `CAST(${field.sql} AS ${type})`
const isText = ({ postgresText, held }: Field) => postgresText || held.kind === 'text' || held.kind === 'json'
const fitsBigint = (type: ColumnType) => type.kind === 'integer' && type.bits <= (type.unsigned ? 32 : 64)

function floatSql(field: Field, bits: number): string {
  const own =
    field.held.kind === 'float' && field.held.bits === 32 ? cast(field, 'FLOAT') : cast(field, 'DOUBLE')
  return bits === 32 ? `coalesce(TRY_CAST(${own} AS FLOAT)::DOUBLE, ${own}::DOUBLE)` : `${own}::DOUBLE`
}

/** Unless it is `complete`, NULL for a value that it cannot spell. */
interface Usual {
  sql: string
  complete?: boolean
}

const when = (condition: string, sql: string): Usual => ({ sql: `CASE WHEN ${condition} THEN ${sql} END` })
const matches = (text: string, pattern: string) => `regexp_full_match(${text}, '${pattern}')`
const withoutZeros = (text: string) =>
  `CASE WHEN contains(${text}, '.') THEN rtrim(rtrim(${text}, '0'), '.') ELSE ${text} END`
const isWords = (type: ColumnType) => type.kind === 'text' || type.kind === 'enum'

function usualSql(field: Field): Usual | undefined {
  const { held, reading, postgresText } = field
  const { type } = reading
  if (reading.precision !== undefined || reading.encoding === 'double') return undefined
  const text = cast(field, 'VARCHAR')
  if (type.kind === 'date' || type.kind === 'time' || type.kind === 'timestamp') return usualTime(field, text)
  if (reading.encoded) return undefined
  switch (type.kind) {
    case 'text':
    case 'enum':
      if (!isWords(held)) return undefined
      return { sql: type.kind === 'text' && type.padded ? `rtrim(${text}, ' ')` : text, complete: true }
    case 'integer':
    case 'decimal':
    case 'money':
      if (held.kind === 'integer') return { sql: text, complete: true }
      if (held.kind === 'money') return { sql: withoutZeros(`translate(${text}, '$,', '')`), complete: true }
      if (held.kind !== 'decimal' && held.kind !== 'text') return undefined
      return when(matches(text, String.raw`-?[1-9]\d*(\.\d+)?|0(\.\d+)?|-0\.0*[1-9]\d*`), withoutZeros(text))
    case 'uuid':
      if (held.kind === 'uuid') return { sql: text, complete: true }
      if (held.kind !== 'text') return undefined
      return when(matches(text, '[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}'), `lower(${text})`)
    case 'binary':
      if (held.kind !== 'binary') return undefined
      return { sql: postgresText ? text : String.raw`('\x' || lower(hex(${field.sql})))`, complete: true }
    case 'array':
      return held.kind === 'array' ? usualArray(field, type.element, held.element) : undefined
    default:
      return undefined
  }
}

const tickSql: Record<string, string> = {
  'epoch-millis': 'make_timestamp_ms',
  'epoch-micros': 'make_timestamp',
}
const datePattern = String.raw`\d{4}-\d\d-\d\d`
const timePattern = String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?`

function usualTime(field: Field, anyText: string): Usual | undefined {
  const { held, reading } = field
  // DuckDB holds timestamps that it cannot print, and trying ends the database.
  const text =
    held.kind === 'timestamp' && held.precision <= 6 && !field.postgresText
      ? when(`${field.sql} BETWEEN '0001-01-01' AND '10000-01-01'`, anyText).sql
      : anyText
  const { type } = reading
  const encoding = reading.encoded ? reading.encoding : undefined
  if (held.kind === 'integer')
    return usualTicks(`TRY_CAST(${text} AS BIGINT)`, type, encoding ?? defaultEncoding(type))
  if (encoding || (held.kind !== type.kind && held.kind !== 'text')) return undefined
  if (type.kind === 'date') return when(matches(text, datePattern), text)
  const pattern = type.kind === 'time' ? timePattern : `${datePattern}[T ]${timePattern}`
  const bare = `replace(replace(replace(${text}, '+00', ''), 'Z', ''), 'T', ' ')`
  return when(matches(text, String.raw`${pattern}(Z|\+00)?`), withoutZeros(bare))
}

/** Within the years 1000 to 9999, which DuckDB writes as ISO 8601 does. */
function usualTicks(ticks: string, type: ColumnType, encoding = ''): Usual | undefined {
  if (encoding === 'epoch-days') {
    return when(`${ticks} BETWEEN -354285 AND 2932896`, `(DATE '1970-01-01' + ${ticks}::INTEGER)::VARCHAR`)
  }
  if (!tickSql[encoding] || type.kind === 'date') return undefined
  const perSecond = encoding === 'epoch-millis' ? '000' : '000000'
  const moment = `${tickSql[encoding]}(${ticks})`
  return type.kind === 'time'
    ? when(`${ticks} >= 0 AND ${ticks} < 86400${perSecond}`, `${moment}::TIME::VARCHAR`)
    : when(`${ticks} BETWEEN -30610224000${perSecond} AND 253402300799${perSecond}`, `${moment}::VARCHAR`)
}

function usualArray({ sql, postgresText }: Field, element: ColumnType, held: ColumnType): Usual | undefined {
  const plain = (type: ColumnType) => isWords(type) && !('padded' in type)
  if (!(plain(element) && plain(held)) && !(element.kind === 'integer' && held.kind === 'integer'))
    return undefined
  if (postgresText) return { sql, complete: true }
  const item = String.raw`CASE WHEN item IS NULL THEN 'NULL'
    WHEN regexp_matches(item, '(?i)^$|^null$|[{}",\\ \t\n\r\v\f]')
    THEN '"' || replace(replace(item, '\', '\\'), '"', '\"') || '"' ELSE item END`
  const items = `list_transform(CAST(${sql} AS VARCHAR[]), lambda item: ${item})`
  return { sql: `('{' || array_to_string(${items}, ',') || '}')`, complete: true }
}
