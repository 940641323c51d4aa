import type { Change, ChangeSet } from '../model/changes.js'
import { changeSetOf } from '../model/changes.js'
import { TableNotFoundError } from '../model/errors.js'
import type { TableSchema } from '../model/schema.js'
import { qualified, relativeTo, sqlNameOf, type TableId } from '../model/table-id.js'
import type { Row } from '../model/values.js'
import { fromPostgresText, type PostgresCatalog, type PostgresClient } from '../stores/postgres/catalog.js'
import type { TextRow } from '../stores/postgres/connections.js'
import { describeTable } from '../stores/postgres/describe.js'
import type { DecodedTransaction } from './recording.js'
import { only } from './statements.js'
import type { DecodedChange } from './test-decoding.js'

interface ChangedTable {
  name: string
  schema: TableSchema
  /** Whether old rows are logged whole. */
  full: boolean
}

/** Gives decoded changes their tables' keys and types. A partition's changes belong to the whole table. */
export async function toChangeSet(
  db: PostgresCatalog,
  client: PostgresClient,
  decoded: DecodedTransaction[],
): Promise<ChangeSet> {
  const tables = new Map<string, ChangedTable>()
  const transactions = []
  for (const transaction of decoded) {
    const changes = []
    for (const change of transaction.changes) {
      const sqlName = sqlNameOf(change.table)
      const table = tables.get(sqlName) ?? (await lookUp(db, client, change.table))
      tables.set(sqlName, table)
      changes.push(toChange(change, table))
    }
    transactions.push({ ...transaction, changes })
  }
  return changeSetOf(transactions)
}

/** The name that `db.table()` takes. */
export const nameWithin = (db: PostgresCatalog, table: TableId): string =>
  qualified(relativeTo(db.schema, table))

const rootQuery = `
  SELECT n.nspname AS schema, root.relname AS name, part.relreplident AS identity
  FROM pg_catalog.pg_class part
  JOIN pg_catalog.pg_class root ON root.oid = coalesce(pg_partition_root(part.oid), part.oid)
  JOIN pg_catalog.pg_namespace n ON n.oid = root.relnamespace
  WHERE part.oid = to_regclass($1)`

async function lookUp(db: PostgresCatalog, client: PostgresClient, logged: TableId) {
  const [root] = await client.queryText(rootQuery, [sqlNameOf(logged)])
  const table = { schema: root?.schema ?? logged.schema, name: root?.name ?? logged.name }
  const place = { schemaName: table.schema, name: table.name, address: db.address }
  const schema = await describeTable(client, place).catch((error) => {
    // Dropped since: its changes stay, as text and without a key.
    if (error instanceof TableNotFoundError) return { columns: [], key: [] }
    throw error
  })
  return { name: nameWithin(db, table), schema, full: root?.identity === 'f' }
}

function toChange(decoded: DecodedChange, { name, schema, full }: ChangedTable): Change {
  const { op, oldRow, newRow } = decoded
  const typed = (row: TextRow, names = Object.keys(row)): Row =>
    Object.fromEntries(
      names.map((column) => {
        const type = schema.columns.find((candidate) => candidate.name === column)?.type
        return [column, fromPostgresText(row[column] ?? null, type ?? { kind: 'text' })]
      }),
    )
  const hasKey = (row: TextRow) => schema.key.every((column) => column in row)

  const kept = decoded.unchanged.filter((column) => oldRow && column in oldRow)
  const unchanged = decoded.unchanged.filter((column) => !kept.includes(column))
  const after = newRow && { ...newRow, ...only(oldRow ?? {}, kept) }
  const keyed = after ?? oldRow
  // Under a replica identity other than the key, that identity is all that the log has of a deleted row.
  const change: Change = {
    op,
    table: name,
    key: keyed ? typed(keyed, hasKey(keyed) ? schema.key : undefined) : {},
  }
  if (after && oldRow && hasKey(oldRow) && schema.key.some((column) => oldRow[column] !== after[column])) {
    change.oldKey = typed(oldRow, schema.key)
  }
  if (after) change.after = typed(after)
  if (oldRow && full) {
    const columns = schema.columns.map((column) => column.name)
    change.before = typed(oldRow, columns)
  }
  if (unchanged.length > 0) change.unchanged = unchanged
  return change
}
