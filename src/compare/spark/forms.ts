import type { ColumnType } from '../../model/schema.js'
import { decimalText } from '../../values/decimals.js'
import { defaultEncoding } from '../../values/encodings.js'
import type { Field, FieldPair } from '../fields.js'
import { ticksIn, usualDays } from '../quick.js'

/*
 * Spark SQL that settles the usual values as the join would. It leaves the rest unsettled, and the join
 * judges those rows, so the rules for odd values stay in one place.
 */

/** Two values of a column are equal just when their forms are. An odd value's form is NULL. */
export interface SparkForm {
  sql: string
  /** Rows can be paired by it, and it orders them as the join does. */
  isKey: boolean
  /** An odd value may equal a usual one, as the text 1e2 does 100. */
  hasTwins?: boolean
}

const matches = (text: string, pattern: string) => `${text} RLIKE r'^(?:${pattern})\\z'`
const when = (condition: string, sql: string) => `CASE WHEN ${condition} THEN ${sql} END`
const isWords = (type: ColumnType) => type.kind === 'text' || type.kind === 'enum'
const isText = ({ postgresText, held }: Field) => postgresText || held.kind === 'text' || held.kind === 'json'
const fitsLong = (type: ColumnType) => type.kind === 'integer' && type.bits <= (type.unsigned ? 32 : 64)

export function formsOf({
  source,
  target,
}: Pick<FieldPair, 'source' | 'target'>): [SparkForm, SparkForm] | undefined {
  const [ours, theirs] = [formOf(source, target), formOf(target, source)]
  return ours && theirs && [ours, theirs]
}

function formOf(field: Field, other: Field): SparkForm | undefined {
  const { sql, held, postgresText, reading } = field
  const { type } = reading
  const key = (form: string) => ({ sql: form, isKey: true })
  if (type.kind === 'date' || type.kind === 'time' || type.kind === 'timestamp') {
    const ticks = ticksOf(field)
    return ticks ? { ...key(ticks), hasTwins: held.kind === 'text' } : undefined
  }
  if (reading.encoding) return undefined
  switch (type.kind) {
    case 'boolean':
      return held.kind === 'boolean' ? key(`CAST(${sql} AS BOOLEAN)`) : undefined
    case 'text':
    case 'enum':
      if (!isWords(held)) return undefined
      return key(type.kind === 'text' && type.padded ? `rtrim(${sql})` : sql)
    case 'integer':
    case 'decimal':
    case 'money': {
      if ([type, held, other.held].every(fitsLong)) return key(`CAST(${sql} AS BIGINT)`)
      if (!['integer', 'decimal', 'money', 'text'].includes(held.kind)) return undefined
      const text = held.kind === 'money' ? `translate(${sql}, '$,', '')` : `CAST(${sql} AS STRING)`
      const bare = `IF(contains(${text}, '.'), trim(TRAILING '.' FROM trim(TRAILING '0' FROM ${text})), ${text})`
      const isPlain = matches(text, String.raw`-?[1-9]\d*(\.\d+)?|0(\.\d+)?|-0\.0*[1-9]\d*`)
      return { ...key(when(isPlain, bare)), hasTwins: held.kind === 'text' }
    }
    case 'float': {
      if (held.kind !== 'float') return undefined
      const own = `CAST(CAST(${sql} AS ${held.bits === 32 ? 'FLOAT' : 'DOUBLE'}) AS DOUBLE)`
      if (type.bits === 64 || held.bits === 32) return key(own)
      const narrow = `CAST(CAST(${own} AS FLOAT) AS DOUBLE)`
      return key(`IF(abs(${narrow}) = double('inf'), ${own}, ${narrow})`)
    }
    case 'uuid': {
      if (held.kind === 'uuid') return key(sql)
      if (held.kind !== 'text' && held.kind !== 'binary') return undefined
      const text = held.kind === 'binary' && !postgresText ? `lower(hex(${sql}))` : `lower(${sql})`
      const pattern = String.raw`(?:\\x)?${[8, 4, 4, 4, 12].map((size) => `([0-9a-f]{${size}})`).join('-?')}`
      return key(when(matches(text, pattern), `regexp_replace(${text}, r'${pattern}', '$1-$2-$3-$4-$5')`))
    }
    case 'binary':
      if (held.kind !== 'binary') return undefined
      return key(postgresText ? `substr(${sql}, 3)` : `lower(hex(${sql}))`)
    case 'array':
      return listOf(field, other)
    default:
      return undefined
  }
}

/** Days or microseconds since 1970, within the years 1 to 9999. */
function ticksOf({ sql, held, postgresText, reading }: Field): string | undefined {
  const { type } = reading
  if ([type, held].some((one) => one.kind === 'time' && one.zoned)) return undefined
  const perDay = type.kind === 'date' ? 1n : 86_400_000_000n
  const { first, last } = type.kind === 'time' ? { first: 0n, last: 0n } : usualDays
  const usual = (ticks: string, given = perDay) =>
    when(
      `${ticks} BETWEEN ${first * given}L AND ${(last + 1n) * given - 1n}L`,
      `${ticks} * ${perDay / given}L`,
    )

  const encoding = reading.encoded ? reading.encoding : undefined
  if (held.kind === 'integer') {
    const given = ticksIn[encoding ?? defaultEncoding(type) ?? '']
    const isExact = given && fitsLong(held) && (given === 1n) === (type.kind === 'date')
    return isExact ? usual(`CAST(${sql} AS BIGINT)`, given) : undefined
  }
  if (encoding || (held.kind !== type.kind && held.kind !== 'text')) return undefined
  const [day, time] = [String.raw`\d{4}-\d\d-\d\d`, String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?`]
  const [pattern, ticks] =
    type.kind === 'date'
      ? [day, `unix_date(TRY_CAST(${sql} AS DATE))`]
      : type.kind === 'time'
        ? [time, `unix_micros(TRY_CAST('1970-01-01 ' || ${sql} AS TIMESTAMP))`]
        : [String.raw`${day}[T ]${time}(Z|\+00)?`, `unix_micros(TRY_CAST(${sql} AS TIMESTAMP))`]
  return postgresText || held.kind === 'text' ? when(matches(sql, pattern), usual(ticks)) : usual(ticks)
}

function listOf(field: Field, other: Field): SparkForm | undefined {
  const { sql, held, postgresText, reading } = field
  if (held.kind !== 'array' || other.held.kind !== 'array' || reading.type.kind !== 'array') return undefined
  const type = reading.type.element
  const item = (of: Field, element: ColumnType) => ({
    ...of,
    sql: 'item',
    held: element,
    reading: { ...of.reading, type },
  })
  const elements = [type, held.element, other.held.element]

  if (elements.every((one) => isWords(one) && !('padded' in one)) || elements.every(fitsLong)) {
    if (postgresText) return { sql, isKey: true }
    // As Postgres writes it.
    const spelt = String.raw`CASE WHEN item IS NULL THEN 'NULL' WHEN item RLIKE r'(?i)^\z|^null\z|[{}",\\ \t\n\r\x0B\f]'
      THEN '"' || replace(replace(item, '\\', '\\\\'), '"', '\\"') || '"' ELSE item END`
    const items = `transform(CAST(${sql} AS ARRAY<STRING>), item -> ${spelt})`
    return { sql: `'{' || array_join(${items}, ',') || '}'`, isKey: true }
  }

  // The items of the other kinds have no commas, so Postgres's text for them can be split.
  const canSplit = !isWords(type) && type.kind !== 'money' && type.kind !== 'array'
  const form = canSplit && formOf(item(field, held.element), item(other, other.held.element))
  if (!form) return undefined
  const items = postgresText
    ? when(
        matches(sql, String.raw`\{[^{}\\]*\}`),
        `transform(filter(split(translate(${sql}, '{}"', ''), ','), part -> part <> ''), part -> nullif(part, 'NULL'))`,
      )
    : sql
  const isUsual = `forall(${items}, item -> item IS NULL OR ${form.sql} IS NOT NULL)`
  return { sql: when(isUsual, `transform(${items}, item -> ${form.sql})`), isKey: false }
}

/** A condition over a row of each side. NULL where Spark cannot say. */
export function sameSql(pair: FieldPair): string {
  const { source, target, tolerance } = pair
  const { type, encoding } = source.reading
  const cases = [
    `${source.sql} IS NULL OR ${target.sql} IS NULL THEN ${source.sql} IS NULL AND ${target.sql} IS NULL`,
  ]
  if (isText(source) && isText(target) && !encoding) cases.push(`${source.sql} = ${target.sql} THEN true`)
  const [ours, theirs] = formsOf(pair)?.map(({ sql }) => `(${sql})`) ?? []
  if (ours) cases.push(tolerance ? `${ours} = ${theirs} THEN true` : `true THEN ${ours} = ${theirs}`)
  if (ours && tolerance && type.kind !== 'array' && type.kind !== 'date') {
    const [a, b] = [ours, theirs].map((form) => `CAST(${form} AS DOUBLE)`)
    const limit = `double('${decimalText(tolerance)}') * ${type.kind === 'time' || type.kind === 'timestamp' ? 1e6 : 1}`
    // More than doubles, or the shortest digits of floats, can be off by.
    const margin = `(abs(${a}) + abs(${b})) * ${type.kind === 'float' && type.bits === 32 ? '1e-6' : '1e-14'}`
    const gap = `abs(${a} - ${b}) - ${limit}`
    cases.push(`${margin} < double('inf') AND abs(${gap}) > ${margin} THEN ${gap} < 0`)
  }
  return `CASE ${cases.map((one) => `WHEN ${one}`).join(' ')} END`
}
