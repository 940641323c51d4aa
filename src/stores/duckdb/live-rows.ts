import type { DiffOptions } from '../../model/comparison.js'
import { CdcError, SnapshotExpiredError } from '../../model/errors.js'
import type { Column, TableSchema } from '../../model/schema.js'
import { quoteName, quoteText } from '../../model/sql.js'
import type { Row } from '../../model/values.js'
import { type Table, withSnapshot } from '../store.js'
import { queryRows } from './values.js'
import { withWorkspace } from './workspace.js'

const defaultFlags = ['__deleted', '_hoodie_is_deleted']
const defaultMarkers = [...defaultFlags, '_ab_cdc_deleted_at']

/** How an engine's SQL gives a column's value as text, and a text of ours. */
export interface Dialect {
  text(column: Column): string
  literal(text: string): string
}

// Going through text makes one condition serve typed scans and Postgres's text alike.
const duckdb: Dialect = { text: (column) => `CAST(${quoteName(column.name)} AS VARCHAR)`, literal: quoteText }

/** The delete markers to scan, and a condition that is true on live rows and false (never NULL) on the rest. */
export function liveCondition(
  schema: TableSchema,
  deleted: DiffOptions['deleted'],
  dialect = duckdb,
): { columns: string[]; sql: string } {
  const markers = markerColumns(schema, deleted)
  const tests = markers.map((column) =>
    typeof deleted === 'object' ? hasValue(column, deleted.value, dialect) : isMarked(column, dialect),
  )
  return {
    columns: markers.map((column) => column.name),
    sql: tests.length > 0 ? `(NOT coalesce(${tests.join(' OR ')}, false))` : 'true',
  }
}

function markerColumns({ columns }: TableSchema, deleted: DiffOptions['deleted']): Column[] {
  // A lake table before its first commit has no columns yet, and no rows to mark.
  if (deleted === false || columns.length === 0) return []
  if (deleted === undefined) return columns.filter((column) => defaultMarkers.includes(column.name))
  const name = typeof deleted === 'string' ? deleted : deleted.column
  const column = columns.find((candidate) => candidate.name === name)
  if (column) return [column]
  const names = columns.map((candidate) => candidate.name).join(', ')
  throw new CdcError(`The delete marker '${name}' is not a column. Set 'deleted' to one of: ${names}.`)
}

function isMarked(column: Column, { text: asText }: Dialect): string {
  const text = `lower(${asText(column)})`
  if (column.type.kind === 'boolean' || defaultFlags.includes(column.name)) {
    return `${text} IN ('true', 't', '1')`
  }
  // Flags are often kept as text or as 0 and 1. Anything else marks a row by being there.
  return `${text} NOT IN ('false', 'f', '0')`
}

function hasValue(
  column: Column,
  value: string | number | boolean,
  { text: asText, literal }: Dialect,
): string {
  const text = literal(String(value))
  if (column.type.kind === 'boolean' || typeof value === 'boolean') {
    return `TRY_CAST(${asText(column)} AS BOOLEAN) = CAST(${text} AS BOOLEAN)`
  }
  if (column.type.kind === 'decimal' || column.type.kind === 'float') {
    return `TRY_CAST(${asText(column)} AS DOUBLE) = CAST(${text} AS DOUBLE)`
  }
  return `${asText(column)} = ${text}`
}

/** Streams the rows that are not marked deleted. No row is visited twice. */
export async function eachLiveRow(table: Table, visit: (row: Row) => void | Promise<void>): Promise<void> {
  await withSnapshot(table, (snapshot) =>
    withWorkspace(async (workspace) => {
      const columns = snapshot.schema.columns.map((column) => column.name)
      if (columns.length === 0) return
      const relation = await snapshot.scan(workspace, { columns })
      const live = liveCondition(snapshot.schema, undefined).sql
      const sql = `SELECT ${columns.map(quoteName).join(', ')} FROM ${relation} WHERE ${live}`
      try {
        for await (const row of queryRows(workspace, sql)) await visit(row)
      } catch (error) {
        // A scan holds its files, so this came from `visit`. Starting again would repeat rows.
        throw error instanceof SnapshotExpiredError ? new CdcError(error.message) : error
      }
    }),
  )
}

export async function liveRows(table: Table): Promise<Row[]> {
  const rows: Row[] = []
  await eachLiveRow(table, (row) => {
    rows.push(row)
  })
  return rows
}
