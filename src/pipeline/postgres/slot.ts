import { shared } from '../../clients/poll.js'
import type { PostgresCatalog } from '../../stores/postgres/catalog.js'
import { markerPrefix } from '../debezium/settings.js'

export interface Mark {
  /** Where in the log the marker is. */
  marker: string
  /** How far the slot was confirmed just before. */
  confirmed: string
  active: boolean
}

/** What a slot's reader is doing while it confirms nothing. */
export interface SlotReading {
  active: boolean
  /** How far Postgres has decoded the log for it, where our role may see that. */
  sent?: string
  /** No snapshot of the tables, with the log that the slot holds, can give more records. */
  mostRecords: bigint
}

export interface Slot {
  name: string
  /** Commits a marker and reads the slot, once for all who wait. Undefined while there is no slot. */
  mark(): Promise<Mark | undefined>
  reading(): Promise<SlotReading | undefined>
}

// No slot, no marker: a slot made later starts past the marker without having delivered anything.
// A commit that is not flushed stays invisible to the slot, whatever the role's own setting.
const markSql = `
  SELECT confirmed_flush_lsn AS confirmed, active, set_config('synchronous_commit', 'local', true),
         pg_logical_emit_message(true, $2::text, ''::text) AS marker
  FROM pg_replication_slots
  WHERE slot_name = $1 AND database = current_database() AND confirmed_flush_lsn IS NOT NULL`

// A row takes at least 28 bytes of a table, and more than 7 of the log.
const readingSql = `
  SELECT active, sent_lsn AS sent,
         (SELECT div(coalesce(sum(pg_relation_size(relid)), 0), 28) FROM pg_stat_user_tables)
           + div(pg_current_wal_lsn() - restart_lsn, 7) AS most
  FROM pg_replication_slots LEFT JOIN pg_stat_replication ON pid = active_pid
  WHERE slot_name = $1 AND restart_lsn IS NOT NULL`

export function openSlot(db: PostgresCatalog, name: string): Slot {
  const firstRow = async (sql: string, params: string[]) =>
    (await db.withClient((client) => client.queryText(sql, params)))[0]
  return {
    name,
    mark: shared(async () => {
      const row = await firstRow(markSql, [name, markerPrefix])
      return (
        row && { marker: String(row.marker), confirmed: String(row.confirmed), active: row.active === 't' }
      )
    }, 25),
    async reading() {
      const row = await firstRow(readingSql, [name])
      return (
        row && { active: row.active === 't', sent: row.sent ?? undefined, mostRecords: BigInt(row.most ?? 0) }
      )
    },
  }
}

/** The bytes of log from one LSN to another. Negative when the first is beyond the second. */
export function lsnDistance(from: string, to: string): bigint {
  const position = (text: string): bigint => {
    const [high = '', low = ''] = text.split('/')
    return BigInt(`0x${high}${low.padStart(8, '0')}`)
  }
  return position(to) - position(from)
}
