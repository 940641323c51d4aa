import { type ColumnType, isPadded } from '../../model/schema.js'
import { decimalText } from '../../values/decimals.js'
import { defaultEncoding } from '../../values/encodings.js'
import {
  commonRange,
  commonText,
  fitsInt64,
  isCharacters,
  isOwnCanonicalText,
  microsPerDay,
  unitsPerDay,
} from '../../values/fast-path.js'
import { temporalKinds } from '../../values/quantities.js'
import { areBothText, type Field, type FieldPair, when } from '../fields.js'

/*
 * Spark SQL that compares the common values (values/fast-path.ts) as `canonical` would. Spark sends the rows
 * with any other value back to the join, so the rules for those stay in one place.
 */

/** SQL whose results are equal exactly when the values are. It gives NULL for a value that is not common. */
export interface SparkForm {
  sql: string
  /** Rows can be paired by it, and it orders them as the join does. */
  isKey: boolean
  /** A value that is not common may equal one that is, as the text 1e2 equals 100. */
  hasVariants?: boolean
}

const matches = (text: string, pattern: string) => `${text} RLIKE r'^(?:${pattern})\\z'`

export function formsOf({ source, target }: FieldPair): [SparkForm, SparkForm] | undefined {
  const [ours, theirs] = [formOf(source, target), formOf(target, source)]
  return ours && theirs && [ours, theirs]
}

function formOf(field: Field, other: Field): SparkForm | undefined {
  const { sql, storedAs, postgresText, rules } = field
  const { type } = rules
  const key = (form: string) => ({ sql: form, isKey: true })
  if (temporalKinds.includes(type.kind)) {
    const ticks = epochOf(field)
    return ticks ? { ...key(ticks), hasVariants: storedAs.kind === 'text' } : undefined
  }
  if (rules.encoding) return undefined
  switch (type.kind) {
    case 'boolean':
      return storedAs.kind === 'boolean' ? key(`CAST(${sql} AS BOOLEAN)`) : undefined
    case 'text':
    case 'enum':
      if (!isCharacters(storedAs)) return undefined
      return key(isPadded(type) ? `rtrim(${sql})` : sql)
    case 'integer':
    case 'decimal':
    case 'money': {
      if ([type, storedAs, other.storedAs].every(fitsInt64)) return key(`CAST(${sql} AS BIGINT)`)
      if (!['integer', 'decimal', 'money', 'text'].includes(storedAs.kind)) return undefined
      const text = storedAs.kind === 'money' ? `translate(${sql}, '$,', '')` : `CAST(${sql} AS STRING)`
      const bare = `IF(contains(${text}, '.'), trim(TRAILING '.' FROM trim(TRAILING '0' FROM ${text})), ${text})`
      return { ...key(when(matches(text, commonText.number), bare)), hasVariants: storedAs.kind === 'text' }
    }
    case 'float': {
      if (storedAs.kind !== 'float') return undefined
      const own = `CAST(CAST(${sql} AS ${storedAs.bits === 32 ? 'FLOAT' : 'DOUBLE'}) AS DOUBLE)`
      if (type.bits === 64 || storedAs.bits === 32) return key(own)
      const narrow = `CAST(CAST(${own} AS FLOAT) AS DOUBLE)`
      return key(`IF(abs(${narrow}) = double('inf'), ${own}, ${narrow})`)
    }
    case 'uuid': {
      if (storedAs.kind === 'uuid') return key(sql)
      if (storedAs.kind !== 'text' && storedAs.kind !== 'binary') return undefined
      const text = storedAs.kind === 'binary' && !postgresText ? `lower(hex(${sql}))` : `lower(${sql})`
      const pattern = String.raw`(?:\\x)?${[8, 4, 4, 4, 12].map((size) => `([0-9a-f]{${size}})`).join('-?')}`
      return key(when(matches(text, pattern), `regexp_replace(${text}, r'${pattern}', '$1-$2-$3-$4-$5')`))
    }
    case 'binary':
      if (storedAs.kind !== 'binary') return undefined
      return key(postgresText ? `substr(${sql}, 3)` : `lower(hex(${sql}))`)
    case 'array':
      return listOf(field, other)
    default:
      return undefined
  }
}

/** Days or microseconds since 1970, within the years 1 to 9999. */
function epochOf({ sql, storedAs, postgresText, rules }: Field): string | undefined {
  const { type } = rules
  if ([type, storedAs].some((one) => one.kind === 'time' && one.zoned)) return undefined
  const perDay = type.kind === 'date' ? 1n : microsPerDay
  const ifCommon = (ticks: string, given = perDay) =>
    when(`${ticks} BETWEEN ${commonRange(type, given).join('L AND ')}L`, `${ticks} * ${perDay / given}L`)

  const encoding = rules.encoded ? rules.encoding : undefined
  if (storedAs.kind === 'integer') {
    const given = unitsPerDay[encoding ?? defaultEncoding(type) ?? '']
    const isExact = given && fitsInt64(storedAs) && (given === 1n) === (type.kind === 'date')
    return isExact ? ifCommon(`CAST(${sql} AS BIGINT)`, given) : undefined
  }
  if (encoding || (storedAs.kind !== type.kind && storedAs.kind !== 'text')) return undefined
  const [pattern, ticks] =
    type.kind === 'date'
      ? [commonText.date, `unix_date(TRY_CAST(${sql} AS DATE))`]
      : type.kind === 'time'
        ? [commonText.time(6), `unix_micros(TRY_CAST('1970-01-01 ' || ${sql} AS TIMESTAMP))`]
        : [commonText.timestamp(6), `unix_micros(TRY_CAST(${sql} AS TIMESTAMP))`]
  return postgresText || storedAs.kind === 'text'
    ? when(matches(sql, pattern), ifCommon(ticks))
    : ifCommon(ticks)
}

function listOf(field: Field, other: Field): SparkForm | undefined {
  const { sql, storedAs, postgresText, rules } = field
  if (storedAs.kind !== 'array' || other.storedAs.kind !== 'array' || rules.type.kind !== 'array')
    return undefined
  const type = rules.type.element
  const item = (of: Field, element: ColumnType) => ({
    ...of,
    sql: 'item',
    storedAs: element,
    rules: { ...of.rules, type },
  })
  const elements = [type, storedAs.element, other.storedAs.element]

  if (elements.every(isOwnCanonicalText) || elements.every(fitsInt64)) {
    if (postgresText) return { sql, isKey: true }
    // As Postgres writes it.
    const quoted = String.raw`CASE WHEN item IS NULL THEN 'NULL' WHEN item RLIKE r'(?i)^\z|^null\z|[{}",\\ \t\n\r\x0B\f]'
      THEN '"' || replace(replace(item, '\\', '\\\\'), '"', '\\"') || '"' ELSE item END`
    const items = `transform(CAST(${sql} AS ARRAY<STRING>), item -> ${quoted})`
    return { sql: `'{' || array_join(${items}, ',') || '}'`, isKey: true }
  }

  // The items of the other kinds have no commas, so Postgres's text for them can be split.
  const canSplit = !isCharacters(type) && type.kind !== 'money' && type.kind !== 'array'
  const form = canSplit && formOf(item(field, storedAs.element), item(other, other.storedAs.element))
  if (!form) return undefined
  const items = postgresText
    ? when(
        matches(sql, String.raw`\{[^{}\\]*\}`),
        `transform(filter(split(translate(${sql}, '{}"', ''), ','), part -> part <> ''), part -> nullif(part, 'NULL'))`,
      )
    : sql
  const isCommon = `forall(${items}, item -> item IS NULL OR ${form.sql} IS NOT NULL)`
  return { sql: when(isCommon, `transform(${items}, item -> ${form.sql})`), isKey: false }
}

/** Whether the two sides' values are equal, as a condition that is NULL where Spark cannot tell. */
export function sameSql(pair: FieldPair): string {
  const { source, target, tolerance } = pair
  const { type } = source.rules
  const cases = [
    `${source.sql} IS NULL OR ${target.sql} IS NULL THEN ${source.sql} IS NULL AND ${target.sql} IS NULL`,
  ]
  if (areBothText(pair)) cases.push(`${source.sql} = ${target.sql} THEN true`)
  const [ours, theirs] = formsOf(pair)?.map(({ sql }) => `(${sql})`) ?? []
  if (ours) cases.push(tolerance ? `${ours} = ${theirs} THEN true` : `true THEN ${ours} = ${theirs}`)
  if (ours && tolerance && type.kind !== 'array' && type.kind !== 'date') {
    const [a, b] = [ours, theirs].map((form) => `CAST(${form} AS DOUBLE)`)
    const limit = `double('${decimalText(tolerance)}') * ${type.kind === 'time' || type.kind === 'timestamp' ? 1e6 : 1}`
    // This covers the rounding error of doubles, and of a float's shortest digits. The join judges what lies
    // within it.
    const margin = `(abs(${a}) + abs(${b})) * ${type.kind === 'float' && type.bits === 32 ? '1e-6' : '1e-14'}`
    const gap = `abs(${a} - ${b}) - ${limit}`
    cases.push(`${margin} < double('inf') AND abs(${gap}) > ${margin} THEN ${gap} < 0`)
  }
  return `CASE ${cases.map((one) => `WHEN ${one}`).join(' ')} END`
}
