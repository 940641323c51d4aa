import { mapParts, partsOf } from '../../../clients/duckdb/nested.js'
import type { FilePart } from '../../../formats/parquet/select.js'
import type { ColumnType } from '../../../model/schema.js'

type StoredType = { name: string; type: ColumnType; sql: string }

const named = <T extends { name: string }>(parts: T[], name: string) =>
  parts.find((part) => part.name.toLowerCase() === name.toLowerCase())

/** Matches columns by name, and promotes the values of older files as Hudi's own reader does. */
export function hudiPart({ relation, columns }: { relation: string; columns: StoredType[] }): FilePart {
  return {
    relation,
    valueOf({ name, type }) {
      const stored = named(columns, name)
      return stored && promoted(stored.sql, stored.type, type)
    },
  }
}

/** Hudi widens a float through its text, so that 0.1 does not become 0.10000000149011612. */
function promoted(sql: string, from: ColumnType, to: ColumnType, depth = 0): string {
  if (from.kind === 'float' && to.kind === 'float')
    return from.bits < to.bits ? `${sql}::VARCHAR::DOUBLE` : sql
  const part = (value: string, at: number) => {
    const stored = partsOf(from)[at]
    const wanted = stored && named(partsOf(to), stored.name)
    return wanted ? promoted(value, stored.type, wanted.type, depth + 1) : value
  }
  return partsOf(from).some((_, at) => part(sql, at) !== sql) ? mapParts(sql, from, depth, part) : sql
}
