import type { Finding, JourneyStep } from '../model/results.js'
import { kafkaBlame, publicationBlame } from '../pipeline/kafka/blame.js'
import { type Evidence, gather, type TraceRequest } from '../pipeline/kafka/evidence.js'
import { type Blame, holds, isLive, nameOf, type RowFinding } from '../pipeline/kafka/versions.js'
import { writerBlame } from '../pipeline/writer/blame.js'
import { unexplained } from './cause-catalog.js'

const isAboutRow = (finding: Finding): finding is RowFinding =>
  finding.key !== null && ['missing', 'extra', 'changed', 'duplicate'].includes(finding.kind)

/** Follows each differing key from Postgres to the lake, and names the cause that the first wrong hop shows. */
export async function traceFindings(findings: Finding[], request: TraceRequest): Promise<Finding[]> {
  const keys = findings.filter(isAboutRow).map(({ key }) => key)
  if (keys.length === 0 || request.schema.key.length === 0) return findings
  const evidence = await gather(request, keys)
  return findings.map((finding) => (isAboutRow(finding) ? traced(finding, evidence) : finding))
}

function traced(finding: RowFinding, evidence: Evidence): Finding {
  const { kind, columns = [], count } = finding
  if (kind === 'duplicate' && (count?.source ?? 0) > 1) return finding
  const journey: JourneyStep[] = [
    { hop: 'Postgres', ok: true, detail: kind === 'extra' ? 'has no such row' : 'has the row' },
  ]
  const pass = (hop: string, detail: string) => journey.push({ hop, ok: true, detail })
  const fail = (hop: string, { detail, cause }: Blame): Finding => {
    journey.push({ hop, ok: false, detail })
    return { ...finding, journey, cause: causeOf(finding, cause) }
  }

  const events = evidence.eventsOf(finding.key)
  const last = events.at(-1)
  // Kafka may have let the key's records go, or they are too far back to read.
  if (!last && (!evidence.isWhole || kind === 'duplicate')) return finding
  const agreement = columns.map((cell) => last && holds(evidence, last, cell, 'source'))
  const isInKafka =
    last && (kind === 'duplicate' || (isLive(last) === (kind !== 'extra') && !agreement.includes(false)))
  if (!last && kind === 'extra') {
    pass('Kafka', 'has no record of it')
    return fail(evidence.writer, { detail: 'has a row that no record gave it' })
  }

  const unpublished =
    !isInKafka && finding.cause !== 'generated_column' && publicationBlame(evidence, finding)
  if (unpublished) return fail('publication', unpublished)
  if (evidence.publication) pass('publication', 'has the table')
  if (!isInKafka) return fail('Kafka', kafkaBlame(evidence, finding, last))
  // Kafka's values could not be read, so neither hop can be cleared.
  if (kind === 'changed' && !agreement.includes(true)) return finding
  pass('Kafka', `ends with ${nameOf(last)}`)
  return fail(evidence.writer, writerBlame(evidence, finding, events))
}

/** An earlier version may fit a signature in the values by chance, so evidence of a lost change outranks it. */
function causeOf({ cause: ofValues }: Finding, traced: Blame['cause']): string {
  // A snapshot's row names no transaction, so it never proves that a later change was lost.
  const isWeak = traced === undefined || (traced === 'never_reached_kafka' && ofValues !== unexplained)
  return isWeak || ofValues === 'toast_placeholder' ? ofValues : traced
}

/** Such as "First wrong hop: Kafka." */
export function firstWrongHops(findings: Finding[]): string {
  const hops = new Set(findings.flatMap(({ journey }) => journey?.find(({ ok }) => !ok)?.hop ?? []))
  return hops.size > 0 ? `First wrong hop: ${[...hops].join(', ')}.` : ''
}
