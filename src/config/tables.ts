import { dotted, isSameTable, parseTableName, relativeTo, type TableId } from '../model/table-id.js'
import type { TableOptions } from './options.js'

/** The options write a table as `schema.table`, or as `table` when it is in the source's own schema. */
export function namesTable(written: string, table: TableId, ownSchema: string): boolean {
  const { schema = ownSchema, name } = parseTableName(written)
  return isSameTable({ schema, name }, table)
}

export function optionsFor(
  tables: Record<string, TableOptions>,
  table: TableId,
  ownSchema: string,
): TableOptions {
  return Object.entries(tables).find(([written]) => namesTable(written, table, ownSchema))?.[1] ?? {}
}

/** The table's name below the lake, or its whole address. */
export function targetName(tables: Record<string, TableOptions>, table: TableId, ownSchema: string): string {
  return optionsFor(tables, table, ownSchema).target ?? dotted(relativeTo(ownSchema, table))
}
