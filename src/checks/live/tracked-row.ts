// Tells rows that are on their way from rows that are wrong, by how their differences change
// from one comparison to the next.
import type { Side } from '../../model/comparison.js'
import type { Finding } from '../../model/results.js'
import { exactJson } from '../../model/values.js'

type BothValues = Record<Side, string>

/** One difference in a row: in a column's value, or in whether the row exists. */
interface Difference extends BothValues {
  /** What the source has been seen to hold. A target that shows any of it is only behind. */
  versions: Set<string>
  /** When it was seen. It is a fault if it remains after the pipeline has caught up with that time. */
  since: number
  hasSourceMoved: boolean
  /** How often both sides changed and still differed. */
  moves: number
}

export interface TrackedRow {
  finding: Finding
  unresolved: Map<string, Difference>
  /** It changed too often to be seen equal. */
  isHot?: boolean
}

const mostMoves = 3

export const idOf = ({ key }: Finding): string => exactJson(key)

function differencesOf({ kind, columns, count }: Finding): Map<string, BothValues> {
  if (columns) {
    return new Map(
      columns.map(({ name, source, target }) => [
        name,
        { source: exactJson(source), target: exactJson(target) },
      ]),
    )
  }
  // A key must be there once, however many rows each side has for it.
  if (kind === 'duplicate') return new Map([['', { source: 'once', target: 'repeated' }]])
  const { source = kind === 'extra' ? 0 : 1, target = kind === 'missing' ? 0 : 1 } = count ?? {}
  return new Map([['', { source: String(source), target: String(target) }]])
}

/** What the target holds where the row differs. */
export function targetOf(finding: Finding): string {
  return [...differencesOf(finding).values()].map(({ target }) => target).join()
}

function differenceOf(values: BothValues, since: number, moves: number): Difference {
  return { ...values, versions: new Set([values.source]), since, hasSourceMoved: false, moves }
}

export function startTracking(finding: Finding, now: number, moves = 0): TrackedRow {
  if (moves >= mostMoves) return { finding, unresolved: new Map(), isHot: true }
  const differences = [...differencesOf(finding)]
  return {
    finding,
    unresolved: new Map(differences.map(([name, values]) => [name, differenceOf(values, now, moves)])),
  }
}

/** The row after another comparison, in which it was equal if there is no `finding`. */
export function seenAgain(row: TrackedRow, finding: Finding | undefined, now: number): TrackedRow {
  if (!finding) return { ...row, unresolved: new Map() }
  if (finding.kind !== row.finding.kind) {
    return startTracking(
      finding,
      now,
      1 + Math.max(...[...row.unresolved.values()].map(({ moves }) => moves)),
    )
  }
  const differences = differencesOf(finding)
  const next: TrackedRow = { ...row, finding, unresolved: new Map() }
  for (const [name, difference] of row.unresolved) {
    const seen = differences.get(name)
    // It is settled if it is gone, or if the target holds an earlier value of the source's and so only lags.
    // Two values with the same text that still compare as different do not count as that.
    if (!seen || (seen.target !== seen.source && difference.versions.has(seen.target))) continue
    const versions = new Set(difference.versions).add(seen.source)
    const hasSourceMoved =
      versions.size > 1 && (difference.hasSourceMoved || seen.source !== difference.source)
    if (!hasSourceMoved) next.unresolved.set(name, { ...difference, target: seen.target })
    else if (seen.target === difference.target) {
      // The target is read after the source, so it may have been ahead until this change.
      next.unresolved.set(name, {
        ...difference,
        versions,
        hasSourceMoved,
        since: difference.hasSourceMoved ? difference.since : now,
      })
    } else if (difference.moves + 1 < mostMoves)
      next.unresolved.set(name, { ...differenceOf(seen, now, difference.moves + 1), versions })
    else next.isHot = true
  }
  return next
}

/** What is wrong with the row, given that the pipeline has carried all that was written by `caughtUpTo`. */
export function overdue({ finding, unresolved }: TrackedRow, caughtUpTo: number): Finding | undefined {
  const names = [...unresolved].filter(([, { since }]) => since <= caughtUpTo).map(([name]) => name)
  if (names.length === 0) return undefined
  return finding.columns
    ? { ...finding, columns: finding.columns.filter(({ name }) => names.includes(name)) }
    : finding
}
