// Tells rows that are on their way from rows that are wrong, by how their differences change from look to look.
import type { Side } from '../../model/comparison.js'
import type { Finding } from '../../model/results.js'
import { exactJson } from '../../model/values.js'

type Sides = Record<Side, string>

/** One difference in a row: a column's, or that of the row's being there. */
interface Doubt extends Sides {
  /** What the source has been seen to hold. A target that shows any of it is only behind. */
  versions: Set<string>
  /** Once the pipeline has carried all that was written by then, the target must have followed. */
  since: number
  hasSourceMoved: boolean
  /** How often both sides changed and still differed. */
  moves: number
}

export interface Suspect {
  finding: Finding
  doubts: Map<string, Doubt>
  /** It changed too often to be seen equal. */
  isRestless?: boolean
}

const mostMoves = 3

export const idOf = ({ key }: Finding): string => exactJson(key)

function differencesOf({ kind, columns, count }: Finding): Map<string, Sides> {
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

function doubtOf(sides: Sides, since: number, moves: number): Doubt {
  return { ...sides, versions: new Set([sides.source]), since, hasSourceMoved: false, moves }
}

export function suspectOf(finding: Finding, now: number, moves = 0): Suspect {
  if (moves >= mostMoves) return { finding, doubts: new Map(), isRestless: true }
  const differences = [...differencesOf(finding)]
  return { finding, doubts: new Map(differences.map(([name, sides]) => [name, doubtOf(sides, now, moves)])) }
}

/** The suspect after another look, in which its row was equal if there is no `finding`. */
export function seenAgain(suspect: Suspect, finding: Finding | undefined, now: number): Suspect {
  if (!finding) return { ...suspect, doubts: new Map() }
  if (finding.kind !== suspect.finding.kind) {
    return suspectOf(finding, now, 1 + Math.max(...[...suspect.doubts.values()].map(({ moves }) => moves)))
  }
  const differences = differencesOf(finding)
  const next: Suspect = { ...suspect, finding, doubts: new Map() }
  for (const [name, doubt] of suspect.doubts) {
    const seen = differences.get(name)
    // Values that differ may be shown alike, and the target is not behind for having the present one.
    if (!seen || (seen.target !== seen.source && doubt.versions.has(seen.target))) continue
    const versions = new Set(doubt.versions).add(seen.source)
    const hasSourceMoved = versions.size > 1 && (doubt.hasSourceMoved || seen.source !== doubt.source)
    if (!hasSourceMoved) next.doubts.set(name, { ...doubt, target: seen.target })
    else if (seen.target === doubt.target) {
      // The target is read after the source, so it may have been ahead until this change.
      next.doubts.set(name, {
        ...doubt,
        versions,
        hasSourceMoved,
        since: doubt.hasSourceMoved ? doubt.since : now,
      })
    } else if (doubt.moves + 1 < mostMoves)
      next.doubts.set(name, { ...doubtOf(seen, now, doubt.moves + 1), versions })
    else next.isRestless = true
  }
  return next
}

/** What is wrong with the row, given that the pipeline has carried all that was written by `caughtUpTo`. */
export function overdue({ finding, doubts }: Suspect, caughtUpTo: number): Finding | undefined {
  const names = [...doubts].filter(([, { since }]) => since <= caughtUpTo).map(([name]) => name)
  if (names.length === 0) return undefined
  return finding.columns
    ? { ...finding, columns: finding.columns.filter(({ name }) => names.includes(name)) }
    : finding
}
