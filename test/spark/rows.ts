import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { exactJson } from '../../src/model/values.js'
import { tableAt } from '../unit/lake/folders.js'

const sorted = (rows) => rows.toSorted((a, b) => a.id - b.id || exactJson(a).localeCompare(exactJson(b)))

/** What Spark read from the table that it kept in the folder. */
export const rowsBySpark = (folder, name) =>
  sorted(JSON.parse(readFileSync(join(folder, `${name}.json`), 'utf8')))

export async function rowsByUs(folder, name) {
  const longsAsText = (row) =>
    Object.fromEntries(
      Object.entries(row).map(([name, value]) => [name, typeof value === 'bigint' ? String(value) : value]),
    )
  return sorted(JSON.parse(exactJson((await tableAt(join(folder, 'lake', name)).rows()).map(longsAsText))))
}
