import { shared } from '../clients/poll.js'
import type { PostgresCatalog } from '../stores/postgres/catalog.js'
import { markerPrefix } from './connector-settings.js'

export interface Mark {
  /** Where in the log the marker is. */
  marker: string
  /** How far the slot was confirmed just before. */
  confirmed: string
  active: boolean
}

// No slot, no marker: a slot made later starts past the marker without having delivered anything.
// A commit that is not flushed stays invisible to the slot, whatever the role's own setting.
const markSql = `
  SELECT confirmed_flush_lsn AS confirmed, active, set_config('synchronous_commit', 'local', true),
         pg_logical_emit_message(true, $2::text, ''::text) AS marker
  FROM pg_replication_slots
  WHERE slot_name = $1 AND database = current_database() AND confirmed_flush_lsn IS NOT NULL`

/** Commits a marker and reads the slot, once for all who wait. Undefined while there is no slot. */
export function sharedMarks(db: PostgresCatalog, slot: string): () => Promise<Mark | undefined> {
  return shared(async () => {
    const [row] = await db.withClient((client) => client.queryText(markSql, [slot, markerPrefix]))
    return row && { marker: String(row.marker), confirmed: String(row.confirmed), active: row.active === 't' }
  }, 25)
}

export function isBeyond(lsn: string, other: string): boolean {
  const position = (text: string): bigint => {
    const [high = '', low = ''] = text.split('/')
    return BigInt(`0x${high}${low.padStart(8, '0')}`)
  }
  return position(lsn) > position(other)
}
