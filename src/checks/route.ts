import type { KafkaAddress } from '../clients/kafka.js'
import type { Settings } from '../config/options.js'
import { sqlNameOf, type TableId } from '../model/table-id.js'
import type { Barrier } from '../pipeline/barrier.js'
import type { PostgresCatalog } from '../stores/postgres/catalog.js'
import { ownRowsSql } from '../stores/postgres/describe.js'

/** The way by which changes reach what a check reads. */
export interface Route {
  barrier: Barrier
  db: PostgresCatalog
  /** The source tables whose changes the target is made of. */
  feeders: TableId[]
  /** Those, and any other source table that the check reads. */
  tables: TableId[]
  /** The harness started the stack, so it may make writers wait. */
  own: boolean
  /** The target is a topic, so no writer is waited for. */
  kafkaOnly?: boolean
  /** Where both are known, a differing key can be traced through the hops. */
  kafka?: KafkaAddress
  connector?: Settings
}

const lockNotAvailable = '55P03'

/** Runs `work` while nobody can write to the tables. Undefined if an open transaction will not let go. */
export function whileStill<T>({ db, tables }: Route, work: () => Promise<T>): Promise<T | undefined> {
  return db.withClient(async (client) => {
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

export function hasRows({ db }: Route, table: TableId): Promise<boolean> {
  return db.withClient(async (client) => {
    const from = await ownRowsSql(client, sqlNameOf(table))
    return (await client.queryText(`SELECT 1 FROM ${from} LIMIT 1`)).length > 0
  })
}
