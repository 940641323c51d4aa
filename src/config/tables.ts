import type { TableId } from '../model/table-id.js'
import type { TableOptions } from './options.js'

/** The options write a table as `schema.table`, or as `table` when it is in the source's own schema. */
export function namesTable(written: string, { schema, name }: TableId, ownSchema: string): boolean {
  return written === `${schema}.${name}` || (written === name && schema === ownSchema)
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
  const own = table.schema === ownSchema ? table.name : `${table.schema}.${table.name}`
  return optionsFor(tables, table, ownSchema).target ?? own
}
