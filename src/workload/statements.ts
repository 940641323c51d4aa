import { quoteName } from '../model/sql.js'
import type { TextRow } from '../stores/postgres/connections.js'

/** Collects a statement's parameters. */
export function parameters(): { values: (string | null)[]; bind(value: string | null): string } {
  const values: (string | null)[] = []
  return { values, bind: (value) => `$${values.push(value)}` }
}

type Bind = (value: string | null) => string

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
