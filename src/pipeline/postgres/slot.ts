import { shared } from '../../clients/poll.js'
import type { PostgresCatalog } from '../../stores/postgres/catalog.js'
import type { Progress } from '../stage.js'

export interface SlotState {
  /** The LSN up to which its reader has confirmed the log. */
  confirmed: string
  active: boolean
}

/** Selects a `SlotState`, and `also` these expressions. No row while the slot `$1` is absent, or being made. */
export const slotSql = (...also: string[]) => `
  SELECT ${['confirmed_flush_lsn AS confirmed', 'active', ...also].join(', ')} FROM pg_replication_slots
  WHERE slot_name = $1 AND database = current_database() AND confirmed_flush_lsn IS NOT NULL`

/** Reads the slot, once for all who wait. */
export function slotReader(source: PostgresCatalog, name: string): () => Promise<SlotState | undefined> {
  return shared(async () => (await source.query(slotSql(), [name]))[0] as SlotState | undefined)
}

/** Whether the slot's reader has confirmed everything before the LSN, and `further` bytes. */
export function slotProgress({ confirmed, active }: SlotState, lsn: string, further = 0n): Progress {
  const remaining = lsnDistance(confirmed, lsn) + further
  if (remaining <= 0n) return { passed: true, detail: confirmed, remaining }
  const idle = active ? '' : ', and is not reading it'
  return { passed: false, detail: `has confirmed its slot up to ${confirmed} of ${lsn}${idle}`, remaining }
}

/** The bytes of log from one LSN to another. Negative when the first is beyond the second. */
export function lsnDistance(from: string, to: string): bigint {
  const position = (text: string): bigint => {
    const [high = '', low = ''] = text.split('/')
    return BigInt(`0x${high}${low.padStart(8, '0')}`)
  }
  return position(to) - position(from)
}
