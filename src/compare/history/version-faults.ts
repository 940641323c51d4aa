import type { DiffOptions } from '../../model/comparison.js'
import type { Finding } from '../../model/results.js'
import { byPositions } from '../../stores/logs/positions.js'
import type { RowVersions, Version } from '../../stores/logs/versions.js'
import { type Course, follow, type HistoryFault, isAlike, type Placed } from './follow.js'
import { withLeaksOf } from './leaks.js'
import type { Step } from './steps.js'
import { type Changed, type Entry, isDelete, type Tracks, tracksOf } from './tracks.js'

type StoredVersions = Version & Entry

/** A version or, as `isGap`, the time after one when the key had no row. */
type Period = StoredVersions & Placed & { rank: number; isGap?: boolean }

/** At most one finding for each changed key. Whether the right row is active is left to a comparison. */
export async function versionFaults(
  changed: Changed,
  { versions, marksDeletes }: RowVersions,
  options: DiffOptions,
): Promise<Finding[]> {
  const stored = versions.map((version): StoredVersions => {
    return { ...version, op: version.deleted ? 'delete' : 'upsert', spellings: {} }
  })
  const { tracks, differences, repeats, rows } = await tracksOf(changed, stored, options)
  const isTruncated = changed.transactions.some(({ changes }) => changes.some(({ op }) => op === 'truncate'))
  const findings = tracks.flatMap(({ key, steps, entries }): Finding[] => {
    const periods = inOrder(entries)
    const course: Course<Period> = {
      key,
      steps,
      entries: withGaps(periods),
      differences,
      noun: 'the history',
    }
    const fault = misfit(periods, marksDeletes) ?? lost(course, needingVersions(steps, repeats), isTruncated)
    return fault ? [{ ...fault, key, cause: 'unexplained' }] : []
  })
  return withLeaksOf(findings, rows, options)
}

export function isActive({ active, to, deleted }: Version): boolean {
  return active ?? (to === undefined && !deleted)
}

/** Versions of one moment, which last no time, share a rank. */
function inOrder(versions: StoredVersions[]): Period[] {
  const position = ({ from, to }: Version) => [from, to === undefined ? 1n : 0n, to]
  const sorted = versions.toSorted((a, b) => byPositions(position(a), position(b)))
  let rank = 0
  return sorted.map((version, at) => {
    if (byPositions(position(version), position(sorted[at - 1] ?? version)) !== 0) rank += 2
    return { ...version, rank, place: `version ${at + 1} of ${sorted.length}` }
  })
}

function endsEarly({ to, deleted }: Period, next: Period | undefined): boolean {
  return !deleted && to !== undefined && (!next || to < (next.from ?? to))
}

function withGaps(periods: Period[]): Period[] {
  return periods.flatMap((period, at): Period[] => {
    if (!endsEarly(period, periods[at + 1])) return [period]
    const place = `the end of ${period.place}`
    return [period, { ...period, op: 'delete', isGap: true, rank: period.rank + 1, place }]
  })
}

const periodFault = (detail: string): HistoryFault => ({ kind: 'period', detail })

/** What is wrong whatever the changes were. */
function misfit(periods: Period[], marksDeletes: boolean): HistoryFault | undefined {
  for (const [at, period] of periods.entries()) {
    const { from, to, deleted, active } = period
    const next = periods[at + 1]
    const name = `V${period.place.slice(1)}`
    if (from === undefined) return periodFault(`${name} has no start.`)
    if (to !== undefined && to < from) return periodFault(`${name} ends before it starts.`)
    if (next && (to === undefined ? !deleted : to > (next.from ?? to))) {
      return periodFault(`${name} ${to === undefined ? 'was never closed, so it ' : ''}overlaps the next.`)
    }
    if (next && marksDeletes && endsEarly(period, next))
      return periodFault(`There is a gap after ${period.place}.`)
    if (active && (deleted || to !== undefined)) {
      return periodFault(`${name} is flagged active, but it ${deleted ? 'records a delete' : 'has ended'}.`)
    }
    if (active === false && !deleted && to === undefined) {
      return periodFault(`${name} has not ended, but it is not flagged active.`)
    }
  }
  return undefined
}

function lost(course: Course<Period>, needed: Step[], isTruncated: boolean): HistoryFault | undefined {
  const { entries, steps } = course
  const found = follow(course, needed)
  if (!Array.isArray(found)) return found
  // Before and after the changes, a gap may stand for a delete that is not among them.
  const first = entries.indexOf(found[0] as Period) - (steps[0]?.op === 'update' ? 1 : 0)
  const during = entries.slice(Math.max(first, 0), entries.indexOf(found.at(-1) as Period))
  const [from, to] = [found[0]?.rank ?? 0, found.at(-1)?.rank ?? 0]
  const claimed = new Set(found)
  const spare = during.filter((period) => !claimed.has(period))
  const invented = spare.find(
    (period) =>
      !period.isGap &&
      period.rank > from &&
      period.rank < to &&
      !steps.some((step) => isAlike(course, step, period)),
  )
  if (invented) return { kind: 'extra', detail: `The source had no state like ${invented.place}.` }
  const undone = steps.filter(isDelete).length - needed.filter(isDelete).length
  const gap = spare.filter((period) => period.isGap)[undone]
  if (!gap || isTruncated) return undefined
  return periodFault(`There is a gap at ${gap.place}, though the key was not deleted.`)
}

/** An update that changes nothing needs no version, nor does a delete that its own transaction undoes. */
function needingVersions(steps: Step[], repeats: Tracks<StoredVersions>['repeats']): Step[] {
  const lasting = steps.filter(
    (step, at) => !isDelete(step) || steps[at + 1]?.transaction !== step.transaction,
  )
  return lasting.filter((step, at) => at === 0 || !repeats(step, lasting[at - 1] as Step))
}
