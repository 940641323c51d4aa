import type { Column } from '../model/schema.js'
import { quoteName } from '../model/sql.js'
import type { TextRow } from '../stores/postgres/connections.js'

/** Collects a statement's parameters. */
export function parameters(): { values: (string | null)[]; bind(value: string | null): string } {
  const values: (string | null)[] = []
  return { values, bind: (value) => `$${values.push(value)}` }
}

/** The row's values of these columns. One that it lacks is NULL. */
export function only(row: TextRow, names: string[]): TextRow {
  return Object.fromEntries(names.map((name) => [name, row[name] ?? null]))
}

export function without(row: TextRow, names: string[]): TextRow {
  return Object.fromEntries(Object.entries(row).filter(([name]) => !names.includes(name)))
}

export const columnNames = (columns: Column[]): string[] => columns.map(({ name }) => name)

export type Bind = (value: string | null) => string

export function insertSql(sqlName: string, row: TextRow, bind: Bind): string {
  const names = Object.keys(row).map(quoteName)
  if (names.length === 0) return `INSERT INTO ${sqlName} DEFAULT VALUES`
  const values = Object.values(row).map(bind)
  return `INSERT INTO ${sqlName} (${names.join(', ')}) OVERRIDING SYSTEM VALUE VALUES (${values.join(', ')})`
}

export function assignments(row: TextRow, bind: Bind): string[] {
  return Object.entries(row).map(([name, value]) => `${quoteName(name)} = ${bind(value)}`)
}

export function matching(row: TextRow, bind: Bind): string {
  const tests = Object.entries(row).map(([name, value]) =>
    value === null ? `${quoteName(name)} IS NULL` : `${quoteName(name)} = ${bind(value)}`,
  )
  return tests.join(' AND ') || 'true'
}
