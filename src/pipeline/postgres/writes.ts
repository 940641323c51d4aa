// Whether a source's tables are being written, and how to keep them from it.
import { sqlNameOf, type TableId } from '../../model/table-id.js'
import type { PostgresCatalog } from '../../stores/postgres/catalog.js'
import { ownRowsSql } from '../../stores/postgres/describe.js'

const lockNotAvailable = '55P03'

/** Runs `work` while nobody can write to the tables. Undefined if an open transaction will not let go. */
export function whileLocked<T>(
  source: PostgresCatalog,
  tables: TableId[],
  work: () => Promise<T>,
): Promise<T | undefined> {
  return source.withClient(async (client) => {
    try {
      // Shorter than deadlock_timeout, so that it is never the user's transaction that Postgres cancels.
      await client.query(
        `BEGIN; SET LOCAL lock_timeout = 500; LOCK TABLE ${tables.map(sqlNameOf).join(', ')} IN SHARE MODE`,
      )
    } catch (error) {
      if ((error as { code?: string }).code === lockNotAvailable) return undefined
      throw error
    }
    return work()
  })
}

/** Differs once a row has been inserted, updated or deleted. It reads the tables whole. */
export async function fingerprintOf(source: PostgresCatalog, tables: TableId[]): Promise<string> {
  const sums = tables.map(
    (table) =>
      `(SELECT coalesce(sum(hashtextextended(xmin::text || ctid::text, 0)), 0) FROM ${sqlNameOf(table)})`,
  )
  const [row] = await source.query(`SELECT concat_ws(' ', ${sums.join(', ')}) AS sums`)
  return String(row?.sums)
}

export function hasRows(source: PostgresCatalog, table: TableId): Promise<boolean> {
  return source.withClient(async (client) => {
    const from = await ownRowsSql(client, sqlNameOf(table))
    return (await client.queryText(`SELECT 1 FROM ${from} LIMIT 1`)).length > 0
  })
}
