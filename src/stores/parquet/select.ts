import type { Column } from '../../model/schema.js'
import { quoteName, quoteText } from '../../model/sql.js'
import type { Workspace } from '../duckdb/workspace.js'
import { sqlType } from '../lake/columns.js'
import { fileColumn } from './layouts.js'

/** Rows in one schema. */
export interface Part {
  relation: string
  /** The column's value as SQL, or undefined where these rows were written without it. */
  valueOf(column: Column): string | undefined
}

/** Matches columns by name, in any letter case, as Spark does. */
export function partByName({ relation, columns }: { relation: string; columns: { name: string }[] }): Part {
  const names = new Set(columns.map(({ name }) => name.toLowerCase()))
  return { relation, valueOf: ({ name }) => (names.has(name.toLowerCase()) ? quoteName(name) : undefined) }
}

/** A query for the rows of all the parts, in the columns' types, with `fileColumn`. */
export function selectParts(parts: Part[], columns: Column[]): string {
  const nothing: Part = { relation: `(SELECT '' AS ${fileColumn} WHERE false)`, valueOf: () => undefined }
  const selects = (parts.length > 0 ? parts : [nothing]).map((part) => {
    const values = columns.map(
      (column) =>
        `CAST(${part.valueOf(column) ?? 'NULL'} AS ${sqlType(column)}) AS ${quoteName(column.name)}`,
    )
    return `SELECT ${[...values, fileColumn].join(', ')} FROM ${part.relation}`
  })
  return selects.join(' UNION ALL ')
}

/** A relation to join `USING (fileColumn)`, with a text column for each name. */
export function fileFacts(names: string[], rows: [file: string, ...(string | null)[]][]): string {
  const text = (value: string | null) => (value === null ? 'NULL::VARCHAR' : quoteText(value))
  const values = rows.map((row) => `(${row.map(text).join(', ')})`)
  return `(FROM (VALUES ${values.join(', ')}) facts(${[fileColumn, ...names].map(quoteName).join(', ')}))`
}

/** A view of the query's chosen columns. It has a row for each row even when none is chosen. */
export async function createView(workspace: Workspace, query: string, columns: Column[]): Promise<string> {
  const view = workspace.name()
  const names = columns.map(({ name }) => quoteName(name)).join(', ') || `NULL AS ${fileColumn}`
  await workspace.connection.run(`CREATE VIEW ${view} AS SELECT ${names} FROM (${query})`)
  return view
}
