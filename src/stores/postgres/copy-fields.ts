// How a column is copied from Postgres into DuckDB: as text, or in binary where DuckDB has a type for it.

import { sqlType } from '../../formats/columns.js'
import type { Physical } from '../../formats/parquet/scratch-file.js'
import { type Column, isPadded } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'

export interface CopyField {
  /** What Postgres selects. */
  sql: string
  physical: Physical
  /** DuckDB's SQL for the value, given the SQL for what arrived. Default: that, unchanged. */
  value?(arrived: string): string
  /** Whether DuckDB's type cannot safely hold one of these values, which are packed and little-endian. */
  isUnfit?(values: DataView): boolean
}

/** SQL for the text that Postgres writes for the column. */
export function outputSql({ name, type }: Column): string {
  const column = quoteName(name)
  if (['text', 'decimal', 'uuid', 'enum', 'json'].includes(type.kind) && !isPadded(type))
    return `${column}::text`
  // Other types' casts to text differ from their output, and a composite of NULLs `IS NULL`.
  return `CASE WHEN num_nulls(${column}) = 0 THEN concat(${column}) END`
}

export const asText = (column: Column): CopyField => ({ sql: outputSql(column), physical: 'text' })

/** Postgres counts from the year 2000. */
const days = { since1970: 10_957n, year1: -730_119n, year10000: 2_921_940n }

/** Undefined for a type that is copied only as text. */
export function asTyped(column: Column): CopyField | undefined {
  const { type } = column
  const name = quoteName(column.name)
  const cast = (arrived: string) => `CAST(${arrived} AS ${sqlType(column)})`
  switch (type.kind) {
    case 'boolean':
      return { sql: `${name}::bool::int4`, physical: 'int4', value: cast }
    case 'integer': {
      const physical = type.bits > 32 || type.unsigned ? 'int8' : 'int4'
      return { sql: `${name}::${physical}`, physical, value: cast }
    }
    case 'float':
      return { sql: name, physical: type.bits === 32 ? 'float4' : 'float8' }
    case 'binary':
      return { sql: `${name}::bytea`, physical: 'bytes' }
    case 'date':
      return moments(column, 'int4', 1n, (count) => `DATE '1970-01-01' + (${count})::INTEGER`)
    case 'timestamp': {
      const make = type.zoned ? 'make_timestamptz' : 'make_timestamp'
      return moments(column, 'int8', 86_400_000_000n, (count) => `${make}(${count})`)
    }
    default:
      return undefined
  }
}

/** A date or timestamp, as a count of days or microseconds. Years outside 1 to 9999 are unfit. */
function moments(
  column: Column,
  physical: 'int4' | 'int8',
  perDay: bigint,
  fromCount: (since1970: string) => string,
): CopyField {
  const size = physical === 'int4' ? 4 : 8
  const infinite = 2n ** BigInt(8 * size - 1) - 1n
  const [first, end] = [days.year1 * perDay, days.year10000 * perDay]
  const topOf = (count: bigint) => Number(count >> BigInt(8 * size - 32))
  const [firstTop, endTop] = [topOf(first), topOf(end)]
  const special = (text: string) => `'${text}'::${sqlType(column)}`
  return {
    sql: quoteName(column.name),
    physical,
    value: (arrived) => `CASE WHEN ${arrived} = ${infinite} THEN ${special('infinity')}
      WHEN ${arrived} < ${-infinite} THEN ${special('-infinity')}
      ELSE ${fromCount(`${arrived} + ${days.since1970 * perDay}`)} END`,
    isUnfit(values) {
      for (let at = 0; at < values.byteLength; at += size) {
        // The top 32 bits settle nearly every value, without the cost of a bigint.
        const top = values.getInt32(at + size - 4, true)
        if (top > firstTop && top < endTop) continue
        const count = size === 4 ? BigInt(top) : values.getBigInt64(at, true)
        if (count < first ? count >= -infinite : count >= end && count < infinite) return true
      }
      return false
    },
  }
}
