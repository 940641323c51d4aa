// Why the target's row differs from Kafka's last record for its key.

import type { Value } from '../../model/values.js'
import type { KafkaEvent } from '../../stores/logs/log.js'
import type { Evidence, StoredRow } from '../kafka/evidence.js'
import { holds, isLive, nameOf } from '../kafka/versions.js'
import type { Blame, RowFinding } from '../stage.js'

export function writerBlame(evidence: Evidence, finding: RowFinding): Blame {
  const events = evidence.eventsOf(finding.key)
  if (events.length === 0) return { detail: 'has a row that no record gave it' }
  const copies = evidence.copiesOf(finding.key)
  const commits = [...new Set(copies.flatMap(({ commit }) => commit ?? []))]
  const blames = { duplicate: doubled, missing: absent, extra: undeleted, changed: stale }
  const blame = blames[finding.kind as keyof typeof blames](evidence, finding, events)
  return commits.length > 0 ? { ...blame, detail: `${blame.detail} (commit ${commits.join(', ')})` } : blame
}

function doubled(evidence: Evidence, { key }: RowFinding): Blame {
  const copies = evidence.copiesOf(key)
  const distinct = (field: keyof StoredRow) => new Set(copies.map((copy) => copy[field])).size
  if (distinct('partition') > 1)
    return { cause: 'partition_move', detail: `has it in ${distinct('partition')} partitions` }
  if (distinct('recordKey') > 1)
    return { cause: 'record_key_varies', detail: `has it under ${distinct('recordKey')} record keys` }
  return copies.length > 1
    ? { cause: 'appended', detail: 'added a row, and kept the stored one' }
    : { detail: 'has it more than once' }
}

function absent(_evidence: Evidence, _finding: RowFinding, events: KafkaEvent[]): Blame {
  const gone = events.findLast((event) => event.op === 'delete' || event.op === 'tombstone')
  if (gone) return { cause: 'reinsert_lost', detail: `has no row, as if ${nameOf(gone)} were the last` }
  return { cause: 'row_not_written', detail: 'has no row' }
}

function undeleted(evidence: Evidence, finding: RowFinding, events: KafkaEvent[]): Blame {
  const survivor = events.findLast(isLive)
  const end = events[survivor ? events.indexOf(survivor) + 1 : 0] as KafkaEvent
  const detail = `kept the row after ${nameOf(end)}`
  if (end.op === 'truncate') return { cause: 'truncate_not_applied', detail }
  if (end.op === 'tombstone') return { cause: 'tombstone_ignored', detail }
  const [partition] = evidence.partitions.filter(
    (name) => (end.row[name] ?? null) === null && survivor?.row[name],
  )
  if (partition) return { cause: 'delete_lacks_partition', detail: `${detail}, which has no ${partition}` }
  // Debezium sends a key change as a delete and an insert at one position.
  const isKeyChange = end.lsn && evidence.events.some(({ op, lsn }) => op === 'insert' && lsn === end.lsn)
  if (isKeyChange) return { cause: 'old_key_kept', detail: `${detail}, which is half of a key change` }
  return (survivor && misordered(evidence, finding, survivor, end)) ?? { cause: 'delete_not_applied', detail }
}

function stale(evidence: Evidence, finding: RowFinding, events: KafkaEvent[]): Blame {
  const { columns = [] } = finding
  const last = events.at(-1) as KafkaEvent
  const winner = events.findLast(
    (event) => isLive(event) && columns.every((cell) => holds(evidence, event, cell, 'target')),
  )
  if (!winner || winner === last) return { detail: 'holds values that no record has' }
  const detail = `holds the version of ${nameOf(winner)}`
  if (columns.every(({ name }) => evidence.partitions.includes(name))) {
    return { cause: 'partition_move', detail: `${detail} in its partition column` }
  }
  return misordered(evidence, finding, winner, last) ?? { cause: 'stale_version', detail }
}

/** Where in an event a writer may find its ordering value. */
function orderingSources(field: string): ((event: KafkaEvent) => Value | undefined)[] {
  return [({ row }) => row[field], ({ lsn }) => lsn, ({ notAfter }) => notAfter, ({ offset }) => offset]
}

/** The table's ordering field explains why `winner` beat the later `loser`. */
function misordered(
  evidence: Evidence,
  { key }: RowFinding,
  winner: KafkaEvent,
  loser: KafkaEvent,
): Blame | undefined {
  const { ordering } = evidence
  const stored = evidence.copiesOf(key)[0]?.ordering ?? null
  if (!ordering || stored === null) return undefined
  const source = orderingSources(ordering).find((read) => String(read(winner)) === String(stored))
  const [won, lost] = [String(stored), String(source?.(loser) ?? '')]
  const detail = (relation: string) =>
    `holds ${nameOf(winner)}, whose ${ordering} ${relation} that of ${nameOf(loser)}`
  if (won === lost) return { cause: 'tied_ordering', detail: detail('equals') }
  if (![won, lost].every((text) => /^-?\d+$/.test(text))) return undefined
  if (BigInt(won) > BigInt(lost)) return { cause: 'ordering_runs_backwards', detail: detail('is above') }
  return typeof stored === 'string' && won > lost
    ? { cause: 'ordering_as_text', detail: detail('sorts as text above') }
    : undefined
}
