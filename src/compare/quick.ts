import type { ColumnType } from '../model/schema.js'
import { defaultEncoding } from '../values/encodings.js'
import type { Field, FieldPair } from './fields.js'

/** The years 1 to 9999, in days since 1970. Debezium's stand-ins for the infinities lie outside them. */
export const usualDays = { first: -719_162n, last: 2_932_896n }
/** How many a day has, by encoding. */
export const ticksIn: Record<string, bigint> = {
  'epoch-days': 1n,
  'epoch-seconds': 86_400n,
  'epoch-millis': 86_400_000n,
  'epoch-micros': 86_400_000_000n,
}
const isoInstant = String.raw`\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?(Z|\+00)?`

/**
 * SQL for a date's days since 1970, or a timestamp's or time's microseconds. It gives NULL for a value
 * that is not plainly one of those. Undefined when no value of the field is.
 */
export function ticksSql({ sql, held, postgresText, reading }: Field): string | undefined {
  const { type, encoding, precision } = reading
  if (encoding || precision !== undefined) return undefined
  if (type.kind !== 'date' && type.kind !== 'timestamp' && (type.kind !== 'time' || type.zoned))
    return undefined
  if (postgresText || held.kind === 'text') {
    if (type.kind !== 'timestamp' || (held.kind !== 'text' && held.kind !== 'timestamp')) return undefined
    return `CASE WHEN regexp_full_match(${sql}, '${isoInstant}') THEN epoch_us(TRY_CAST(${sql} AS TIMESTAMP)) END`
  }
  if (held.kind === 'integer') {
    const perDay = ticksIn[defaultEncoding(type) ?? '']
    if (!perDay) return undefined
    const { first, last } = type.kind === 'time' ? { first: 0n, last: 0n } : usualDays
    const factor = type.kind === 'date' ? 1n : 86_400_000_000n / perDay
    return `CASE WHEN ${sql} BETWEEN ${first * perDay} AND ${(last + 1n) * perDay - 1n} THEN ${sql}::BIGINT * ${factor} END`
  }
  if (held.kind !== type.kind) return undefined
  if (held.kind === 'date') return `CASE WHEN isfinite(${sql}) THEN ${sql} - DATE '1970-01-01' END`
  return held.precision > 6 || (held.kind === 'time' && held.zoned) ? undefined : `epoch_us(${sql})`
}

const widestDecimal = 38

/** The DuckDB type that holds every finite value of all these decimals, if there is one. */
export function decimalHolding(...types: ColumnType[]): string | undefined {
  const sizes = types.map(
    (type) => (type.kind === 'decimal' ? type : {}) as { precision?: number; scale?: number },
  )
  const scale = Math.max(0, ...sizes.map(({ scale = 0 }) => scale))
  const whole = Math.max(0, ...sizes.map(({ precision = Infinity, scale = 0 }) => precision - scale))
  return whole + scale <= widestDecimal ? `DECIMAL(${whole + scale}, ${scale})` : undefined
}

/** SQL for each side that is cheaper than canonical text and, unless either is NULL, equal when that is. */
export function quickSql({ source, target }: FieldPair): [source: string, target: string] | undefined {
  const [ours, theirs] = [ticksSql(source), ticksSql(target)]
  if (ours && theirs) return [ours, theirs]
  const { type, encoding, precision } = source.reading
  const decimal = decimalHolding(source.held, target.held)
  const isPlain = type.kind === 'decimal' && !encoding && precision === undefined
  if (!decimal || !isPlain || source.postgresText || target.postgresText) return undefined
  return [`${source.sql}::${decimal}`, `${target.sql}::${decimal}`]
}
