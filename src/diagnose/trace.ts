import type { Finding, JourneyStep } from '../model/results.js'
import type { Blame, RowFinding, Sighting, Stage, TraceRequest } from '../pipeline/stage.js'
import { unexplained } from './cause-catalog.js'

const isAboutRow = (finding: Finding): finding is RowFinding =>
  finding.key !== null && ['missing', 'extra', 'changed', 'duplicate'].includes(finding.kind)

/** Follows each differing key through the stages, and names the cause that the first wrong hop shows. */
export async function traceFindings(
  findings: Finding[],
  stages: Stage[],
  request: Omit<TraceRequest, 'keys'>,
): Promise<Finding[]> {
  const keys = findings.filter(isAboutRow).map(({ key }) => key)
  if (keys.length === 0 || request.schema.key.length === 0) return findings
  const asked = { ...request, keys }
  const tracers = await Promise.all(stages.flatMap(({ trace }) => trace?.(asked) ?? []))
  return findings.map((finding) => (isAboutRow(finding) ? traced(finding, tracers) : finding))
}

function traced(finding: RowFinding, tracers: ((finding: RowFinding) => Sighting[] | undefined)[]): Finding {
  if (finding.kind === 'duplicate' && (finding.count?.source ?? 0) > 1) return finding
  const journey: JourneyStep[] = []
  for (const tracer of tracers) {
    const sightings = tracer(finding)
    // If this stage cannot tell whether it had the row right, no later one can be blamed.
    if (!sightings) return finding
    for (const { cause, ...step } of sightings) {
      journey.push(step)
      if (!step.ok) return { ...finding, journey, cause: causeOf(finding, cause) }
    }
  }
  return finding
}

/** A stale row can look like a known fault of values by chance, so evidence of a lost change outranks that. */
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
