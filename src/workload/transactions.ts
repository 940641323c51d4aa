import pLimit, { type LimitFunction } from 'p-limit'
import type { ChangeSet } from '../model/changes.js'
import { CdcError } from '../model/errors.js'
import type { PostgresCatalog, PostgresClient, PostgresTable } from '../stores/postgres/catalog.js'
import { noSuchTable } from '../stores/postgres/describe.js'
import { toChangeSet } from './change-set.js'
import { claimTransaction, type Ownership } from './ownership.js'
import { withRecording } from './recording.js'

export type TransactionWork = (client: PostgresClient) => Promise<void>

/** Commits each piece of work as one transaction, and returns the changes of those alone. */
export function writeRecorded(
  db: PostgresCatalog,
  table: PostgresTable,
  works: TransactionWork[],
  ownership: Ownership,
): Promise<ChangeSet> {
  return inTurn(db, () =>
    db.withOwnSession((recorder) =>
      withRecording(db, recorder, async (recording) => {
        const ids = await db.withClient(async (client) => {
          await assertLogged(client, table)
          const committed = []
          for (const work of works) committed.push(await commit(client, table, work, ownership))
          return committed
        })
        return toChangeSet(db, recorder, await recording.read(ids))
      }),
    ),
  )
}

/** A table that no pipeline can follow. */
export class NotLoggedError extends CdcError {}

async function assertLogged(client: PostgresClient, table: PostgresTable): Promise<void> {
  const [found] = await client.queryText(
    `SELECT relpersistence = 'p' AND relkind IN ('r', 'p') AS logged FROM pg_catalog.pg_class WHERE oid = to_regclass($1)`,
    [table.sqlName],
  )
  if (!found) throw noSuchTable(table)
  if (found.logged === 't') return
  throw new NotLoggedError(
    `${table.name} is a view, or an unlogged or foreign table, so no change of it is logged. Use an ordinary table.`,
  )
}

// Writers to tables that foreign keys connect take turns, so that they can neither deadlock nor delete
// each other's parent rows. The first number sets our locks apart from the application's.
const lockRelatedTables = `
  WITH RECURSIVE related(oid) AS (
    SELECT $1::regclass::oid
    UNION SELECT CASE WHEN conrelid = related.oid THEN confrelid ELSE conrelid END
    FROM related JOIN pg_catalog.pg_constraint ON contype = 'f' AND related.oid IN (conrelid, confrelid)
  )
  SELECT pg_advisory_xact_lock(1986225251, min(oid)::int) FROM related`

const deadlock = '40P01'
const mostDeadlocks = 5

async function commit(
  client: PostgresClient,
  table: PostgresTable,
  work: TransactionWork,
  ownership: Ownership,
): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    try {
      await client.query('BEGIN ISOLATION LEVEL READ COMMITTED')
      await client.queryText(lockRelatedTables, [table.sqlName])
      const id = await claimTransaction(client, ownership)
      await work(client)
      await client.query('COMMIT')
      return id
    } catch (error) {
      // Triggers and the user's own code take locks that we cannot order.
      if (sqlState(error) !== deadlock || attempt === mostDeadlocks) throw error
      await client.query('ROLLBACK')
    }
  }
}

/** Postgres's code for the error, or for its cause. */
function sqlState(error: unknown): string {
  const { code, cause } = error as { code?: unknown; cause?: unknown }
  return typeof code === 'string' ? code : cause ? sqlState(cause) : ''
}

// A write holds two connections and a slot, so any number at once would exhaust both.
const mostAtOnce = 4
const limits = new WeakMap<PostgresCatalog, LimitFunction>()

function inTurn<T>(db: PostgresCatalog, run: () => Promise<T>): Promise<T> {
  const limit = limits.get(db) ?? pLimit(mostAtOnce)
  limits.set(db, limit)
  return limit(run)
}
