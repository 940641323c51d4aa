import type { DiffOptions } from '../../model/comparison.js'
import type { Column } from '../../model/schema.js'
import { liveCondition } from '../duckdb/live-rows.js'
import { type Dialect, isNumeral, type Session } from './session.js'

export type Deleted = DiffOptions['deleted']

const flags = ['__deleted', '_hoodie_is_deleted']
const truths = `('true', 't', '1')`
const falsehoods = `('false', 'f', '0')`

/** `liveCondition`, in the SQL of the session's own database. */
export function liveSql({ schema, dialect }: Session, deleted: Deleted): { columns: string[]; sql: string } {
  const { columns } = liveCondition(schema, deleted)
  const markers = schema.columns.filter(({ name }) => columns.includes(name))
  const tests = markers.map((marker) => isMarked(dialect, marker, deleted))
  return { columns, sql: tests.length > 0 ? `NOT coalesce(${tests.join(' OR ')}, false)` : 'true' }
}

function isMarked(dialect: Dialect, { name, type }: Column, deleted: Deleted): string {
  const text = dialect.asText(dialect.name(name))
  if (typeof deleted !== 'object') {
    const isFlag = type.kind === 'boolean' || flags.includes(name)
    return isFlag ? `lower(${text}) IN ${truths}` : `lower(${text}) NOT IN ${falsehoods}`
  }
  const value = String(deleted.value)
  if (type.kind === 'boolean' || typeof deleted.value === 'boolean') {
    return `lower(${text}) IN ${/^(true|t|1)$/i.test(value) ? truths : falsehoods}`
  }
  if (isNumeral(value, type)) return `${dialect.name(name)} = ${value}`
  return `${text} = ${dialect.literal(value, { type: { kind: 'text' }, nativeType: 'text' })}`
}
