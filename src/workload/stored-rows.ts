import { quoteName } from '../model/sql.js'
import type { TextRow } from '../stores/postgres/connections.js'
import type { WriteSession } from './session.js'
import { matching, parameters } from './statements.js'
import type { TableRules } from './table-rules.js'

export interface StoredRowsRequest {
  select: string
  where?: string
  equal?: TextRow
  lock?: 'UPDATE' | 'KEY SHARE'
  limit: number
}

/** Rows in an order that depends on the seed and their keys alone. The table's alias is `own`. */
export async function sampleRows(
  { client, faker }: WriteSession,
  table: TableRules,
  { select, where = 'true', equal = {}, lock, limit }: StoredRowsRequest,
): Promise<TextRow[]> {
  const { values, bind } = parameters()
  const identity = table.key.length > 0 ? table.key.map(quoteName).join(', ') : 'own.*'
  const sql = `SELECT ${select} FROM ${table.ownRows} AS own WHERE ${where} AND ${matching(equal, bind)}
    ORDER BY md5(ROW(${identity})::text || ${bind(faker.string.alpha(8))}) LIMIT ${limit}`
  if (!lock) return client.queryText(sql, values)
  const free = await client.queryText(`${sql} FOR ${lock} SKIP LOCKED`, values)
  return free.length > 0 ? free : client.queryText(`${sql} FOR ${lock}`, values)
}

/** A row's physical location identifies it in any table, with or without a key. No column can have these names. */
export const place = 'tableoid, ctid'
export const placeOf = (row: TextRow) => `${row.tableoid} ${row.ctid}`

/** Runs an INSERT or an UPDATE of one row. Gives that row and its place, unless a trigger or a rule discarded it. */
export async function writeRow(
  { client }: WriteSession,
  table: TableRules,
  sql: string,
  values: (string | null)[],
): Promise<TextRow | undefined> {
  if (table.rewritten.length === 0) return (await client.queryText(`${sql} RETURNING ${place}, *`, values))[0]
  // Postgres allows no RETURNING under such a rule.
  const written = () => client.queryText(`SELECT ${place}, * FROM ${table.ownRows} WHERE age(xmin) <= 0`)
  const before = new Set((await written()).map(placeOf))
  await client.queryText(sql, values)
  return (await written()).find((row) => !before.has(placeOf(row)))
}
