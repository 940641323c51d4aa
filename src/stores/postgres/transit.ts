// How a column travels from the server into the workspace.

import { sqlType } from '../../formats/columns.js'
import type { Physical } from '../../formats/parquet/scratch-file.js'
import { type Column, isPadded } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'

export interface Transit {
  /** What Postgres selects. */
  sql: string
  physical: Physical
  /** DuckDB's SQL for the value, from that for what arrived. Default: it is that. */
  value?(arrived: string): string
  /** A condition for a value that has no safe place in DuckDB's type. */
  unfit?(arrived: string): string
}

/** SQL for the text that Postgres writes for the column. */
export function outputSql({ name, type }: Column): string {
  const column = quoteName(name)
  if (['text', 'decimal', 'uuid', 'enum', 'json'].includes(type.kind) && !isPadded(type))
    return `${column}::text`
  // Other types' casts to text differ from their output, and a composite of NULLs `IS NULL`.
  return `CASE WHEN num_nulls(${column}) = 0 THEN concat(${column}) END`
}

export const asText = (column: Column): Transit => ({ sql: outputSql(column), physical: 'text' })

/** Postgres counts from the year 2000. */
const days = { since1970: 10_957n, year1: -730_119n, year10000: 2_921_940n }

/** Undefined for a type that travels only as text. */
export function asTyped(column: Column): Transit | undefined {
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

function moments(
  column: Column,
  physical: 'int4' | 'int8',
  perDay: bigint,
  fromCount: (since1970: string) => string,
): Transit {
  const infinite = 2n ** (physical === 'int4' ? 31n : 63n) - 1n
  const special = (text: string) => `'${text}'::${sqlType(column)}`
  return {
    sql: quoteName(column.name),
    physical,
    value: (arrived) => `CASE WHEN ${arrived} = ${infinite} THEN ${special('infinity')}
      WHEN ${arrived} < ${-infinite} THEN ${special('-infinity')}
      ELSE ${fromCount(`${arrived} + ${days.since1970 * perDay}`)} END`,
    unfit: (arrived) => `${arrived} BETWEEN ${-infinite} AND ${days.year1 * perDay - 1n}
      OR ${arrived} BETWEEN ${days.year10000 * perDay} AND ${infinite - 1n}`,
  }
}
