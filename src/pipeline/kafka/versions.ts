import type { Cell } from '../../model/results.js'
import { exactJson } from '../../model/values.js'
import { isPlaceholder } from '../../stores/logs/debezium.js'
import type { KafkaEvent } from '../../stores/logs/log.js'
import { canonical } from '../../values/canonical.js'
import type { Evidence } from './evidence.js'

export const isLive = ({ op }: KafkaEvent): boolean => !['delete', 'tombstone', 'truncate'].includes(op)

export function nameOf({ op, partition, offset }: KafkaEvent): string {
  const noun = op === 'read' ? 'snapshot row' : op === 'upsert' ? 'record' : op
  return `the ${noun} at offset ${offset}${partition > 0 ? ` of partition ${partition}` : ''}`
}

/** Whether the event holds one side's value of a cell. Undefined where it cannot be told. */
export function holds(
  { schema, options }: Evidence,
  { row }: KafkaEvent,
  cell: Cell,
  side: 'source' | 'target',
): boolean | undefined {
  const column = schema.columns.find(({ name }) => name === cell.name)
  const value = row[cell.name] ?? null
  if (!column) return undefined
  const { transform, precision, tolerance } = options.columns?.[cell.name] ?? {}
  const reading = { type: column.type, precision }
  const text = canonical(value, reading)
  if (text === canonical(cell[side], reading)) return true
  if (isPlaceholder(value)) return isPlaceholder(cell.target) ? false : undefined
  // Without a schema, a record does not say how it spells a decimal or bytes.
  const isUnread = text === `?${exactJson(value)}`
  return isUnread || transform || tolerance !== undefined ? undefined : false
}
