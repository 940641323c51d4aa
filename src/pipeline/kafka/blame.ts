// Why Kafka's last record for a key differs from the source's row.

import { unexplained } from '../../diagnose/cause-catalog.js'
import type { KafkaEvent } from '../../stores/logs/log.js'
import { canonical } from '../../values/canonical.js'
import { droppedOperations } from '../debezium/dropped.js'
import { lostOperation, publicationBlame, withheldFrom } from '../postgres/publication.js'
import type { Blame, RowFinding, Sighting } from '../stage.js'
import type { Evidence } from './evidence.js'
import { holds, isLive, nameOf } from './versions.js'

/** The row in the publication and in Kafka. Undefined where the records can neither clear nor blame them. */
export function sightings(evidence: Evidence, finding: RowFinding): Sighting[] | undefined {
  const { kind, columns = [] } = finding
  const last = evidence.eventsOf(finding.key).at(-1)
  // Kafka's retention may have deleted the key's records, or they are too far back to read.
  if (!last && (!evidence.isWhole || kind === 'duplicate')) return undefined
  if (!last && kind === 'extra') return [{ hop: 'Kafka', ok: true, detail: 'has no record of it' }]

  const agreement = columns.map((cell) => last && holds(evidence, last, cell, 'source'))
  const published = evidence.publication ? [{ hop: 'publication', ok: true, detail: 'has the table' }] : []
  if (last && (kind === 'duplicate' || (isLive(last) === (kind !== 'extra') && !agreement.includes(false)))) {
    const isUnread = kind === 'changed' && !agreement.includes(true)
    return isUnread
      ? undefined
      : [...published, { hop: 'Kafka', ok: true, detail: `ends with ${nameOf(last)}` }]
  }
  const unpublished = finding.cause !== 'generated_column' && heldBack(evidence, finding)
  if (unpublished) return [{ hop: 'publication', ok: false, ...unpublished }]
  return [...published, { hop: 'Kafka', ok: false, ...kafkaBlame(evidence, finding, last) }]
}

function heldBack({ publication, connector }: Evidence, finding: RowFinding): Blame | undefined {
  const withheld = publication && withheldFrom(publication, finding)
  // Debezium leaves what it skips out of a publication that it creates.
  const setting = withheld && droppedOperations(connector)[withheld]
  if (!setting) return publication && publicationBlame(publication, finding)
  const detail = `does not publish ${withheld}s, and they are dropped by ${setting}`
  return { cause: withheld === 'truncate' ? 'truncate_skipped' : 'operation_skipped', detail }
}

function kafkaBlame(evidence: Evidence, finding: RowFinding, last: KafkaEvent | undefined): Blame {
  const dropped = droppedOperations(evidence.connector)
  const operation = lostOperation[finding.kind] ?? 'update'
  const transaction = evidence.writerOf(finding.key)
  const ends = last ? `ends with ${nameOf(last)}` : 'has no record of it'

  if (last?.op === 'read' && evidence.hasChildren) {
    const child = evidence.childWith(finding.key)
    if (child) return { cause: 'inherited_rows', detail: `${ends}, and ${child} has a row with this key` }
    if (finding.kind === 'extra') return { detail: `${ends}, which may have been an inheriting table's row` }
  }
  if (last && finding.kind === 'changed' && isLive(last)) {
    const altered = alteration(evidence, finding, last, transaction)
    if (altered) return altered
  }
  if (dropped[operation])
    return { cause: 'operation_skipped', detail: `${ends}: ${dropped[operation]} drops ${operation}s` }
  if (finding.kind === 'extra' && evidence.publication?.wasRewritten && dropped.truncate) {
    return {
      cause: 'truncate_skipped',
      detail: `${ends}: the table has new files, and ${dropped.truncate} drops truncates`,
    }
  }

  const transactions = evidence.events.flatMap((event) => event.transaction ?? [])
  if (transaction && transactions.includes(transaction)) {
    return {
      cause: 'transaction_torn',
      detail: `${ends}, though it has other changes of transaction ${transaction}`,
    }
  }
  const [first] = evidence.events
  if (!last && transaction && first?.transaction && Number(transaction) < Number(first.transaction)) {
    return {
      cause: 'not_snapshotted',
      detail: `${ends}: the row is older than the topic's first record, which is no snapshot's`,
    }
  }
  // Without transaction ids in the records, a lost update looks like an altered value.
  if (finding.kind === 'changed' && !last?.transaction && last?.op !== 'read') {
    const doubt = finding.cause === unexplained ? ': a change was lost, or the connector altered a value' : ''
    return { detail: `${ends}, which differs from the source${doubt}` }
  }
  return { cause: 'never_reached_kafka', detail: `${ends}, and the ${operation} never came` }
}

/** The row's last change is there, but not with the source's values. */
function alteration(
  evidence: Evidence,
  { columns = [], key }: RowFinding,
  last: KafkaEvent,
  transaction: string | undefined,
): Blame | undefined {
  const differing = columns.filter((cell) => holds(evidence, last, cell, 'source') === false)
  const absent = differing.filter(({ name }) => !(name in last.row))
  const known = evidence.schema.columns.map(({ name }) => name)
  for (const { name, source } of absent) {
    const type = evidence.schema.columns.find((column) => column.name === name)?.type ?? { kind: 'text' }
    const isFormer = ([field, value]: [string, (typeof key)[string]]) =>
      !known.includes(field) && canonical(value, { type }) === canonical(source, { type })
    const [former] = Object.entries(last.row).find(isFormer) ?? []
    if (former)
      return { cause: 'column_renamed', detail: `has ${name} under the name ${former} in ${nameOf(last)}` }
  }
  const names = differing.map(({ name }) => name).join(', ')
  if (absent.length === differing.length) return { detail: `has no ${names} in ${nameOf(last)}` }
  return last.transaction === transaction
    ? { detail: `has another ${names} in ${nameOf(last)}, the row's last change` }
    : undefined
}
