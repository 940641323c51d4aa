import { poll } from '../../clients/poll.js'
import { type Comparison, type ComparisonRequest, compareTables } from '../../compare/compare-tables.js'
import { isAbridged } from '../../compare/long-values.js'
import type { Finding } from '../../model/results.js'
import { differingRows, isAboutRow, type RowCounts, rowsIn } from '../../model/results.js'
import type { TableSchema } from '../../model/schema.js'
import type { Row } from '../../model/values.js'
import { showNumber } from '../../model/wording.js'
import type { TablePair } from '../pair.js'
import { inTurn } from '../turns.js'
import { idOf, overdue, seenAgain, suspectOf, targetOf } from './suspects.js'

export interface Allowance {
  /** How long a change may take to arrive, in milliseconds. */
  ms: number
  /** In place of `ms`, a barrier's word: the time by which all that was written has arrived. */
  caughtUpTo?(): number
  /** Whether to give up, as the caller's time is over. */
  isOver?(): boolean
}

/** Its findings are the rows that stayed wrong, and all of them. */
export interface Watched extends Comparison {
  /** Rows that differed at first, and were on their way. */
  pending: number
  /** Those of them that changed too often to be seen equal. */
  unsettled: number
  /** Why the rows can be called neither right nor wrong. */
  undecided?: string
}

const mostSuspects = 10_000
const tooMany = `More than ${showNumber(mostSuspects)} rows differ, which is too many to follow.`

/** One comparison, of these keys or of all, that reads the source before the target. */
export type CompareOnce = (request: Pick<ComparisonRequest, 'keys' | 'limit'>) => Promise<Comparison>

export function lookAt(
  { source, target, options }: Pick<TablePair, 'source' | 'target' | 'options'>,
  aspect: ComparisonRequest['aspect'],
): CompareOnce {
  return (request) => inTurn(() => compareTables(source, target, options, { ...request, aspect }))
}

/** Compares tables that are being written: rows that differ are read again until they settle. It only reads. */
export async function watch(
  look: CompareOnce,
  only: Row[] | undefined,
  patience: Allowance,
): Promise<Watched> {
  const first = await look({ limit: mostSuspects, keys: only })
  const started = Date.now()
  const rows = first.findings.filter(isAboutRow)
  if (rows.length === 0) return { ...first, pending: 0, unsettled: 0 }

  const suspects = new Map(rows.map((finding) => [idOf(finding), suspectOf(finding, started)]))
  const open = () => [...suspects.values()].filter(({ doubts }) => doubts.size > 0)
  /** Changes made after the first look. Unless they arrive, nothing shows that the earlier ones are lost. */
  let witnesses: Finding[] | undefined = patience.caughtUpTo ? [] : undefined
  let latest = rows
  let seen = byId(rows)
  let settledAt = 0
  let wrong: Finding[] = []
  let undecided: string | undefined

  async function lookAgain(): Promise<void> {
    const caughtUpTo = patience.caughtUpTo?.() ?? Date.now() - patience.ms
    const isWide = !witnesses && Date.now() - started > patience.ms / 3
    const watched = open()
    const keys = [...watched.map(({ finding }) => finding), ...(witnesses ?? [])].flatMap(({ key }) =>
      key ? [key] : [],
    )
    const isNarrow = !isWide && !only && findsRows(keys, first.sourceSchema)
    const again = await look({ limit: 5 * mostSuspects, keys: isNarrow ? keys : only })
    if (!isWhole(again)) {
      // The table went or changed its shape, or the list of its differences is cut short.
      if (!isNarrow && isWide && findsRows(keys, first.sourceSchema)) witnesses = []
      else undecided = again.findings.some(isAboutRow) ? tooMany : 'The target changed its shape meanwhile.'
      return
    }
    latest = again.findings.filter(isAboutRow)
    seen = byId(latest)
    if (isWide)
      witnesses = [...seen].flatMap(([id, finding]) => (suspects.has(id) ? [] : finding)).slice(0, 1000)
    for (const suspect of watched) {
      const id = idOf(suspect.finding)
      suspects.set(id, seenAgain(suspect, seen.get(id), Date.now()))
    }
    if (open().length < watched.length) settledAt = Date.now()
    wrong = open().flatMap((suspect) => overdue(suspect, caughtUpTo) ?? [])
  }

  const isDecided = () => wrong.length > 0 || open().length === 0 || undecided !== undefined
  await poll(lookAgain, () => isDecided() || patience.isOver?.() === true, { every: patience.ms / 50 })

  function isBehind(): boolean {
    if (patience.caughtUpTo) return false
    if (!witnesses?.length)
      return settledAt > Date.now() - patience.ms / 3 && settledAt > started + patience.ms / 2
    const waiting = witnesses.filter((witness) => {
      const now = seen.get(idOf(witness))
      return now && targetOf(now) === targetOf(witness)
    })
    return waiting.length > witnesses.length / 2
  }

  const unsettled = [...suspects.values()].filter(
    ({ isRestless, doubts }) => isRestless && doubts.size === 0,
  ).length
  if (!isDecided()) undecided = 'Time ran out while rows were on their way.'
  else if (wrong.length > 0 && isBehind()) undecided = 'The pipeline has not caught up with the first look.'
  else if (wrong.length === 0 && !isWhole(first)) undecided ??= tooMany
  else if (unsettled >= Math.max(first.metrics.source_rows, 1))
    undecided ??= 'No row held still long enough to be seen equal.'
  if (undecided) wrong = []

  // A key that repeats on one side and is absent from the other has two findings, and is followed as a duplicate.
  const repeated = new Set(wrong.filter(({ kind }) => kind === 'duplicate').map(idOf))
  wrong.unshift(...latest.filter((finding) => finding.kind !== 'duplicate' && repeated.has(idOf(finding))))

  const findings = [...first.findings.filter((finding) => !isAboutRow(finding)), ...wrong]
  const metrics = { ...first.metrics, ...countsOf(wrong) }
  // Differences past the limit of findings were not followed, so they are in flight only if nothing was decided.
  const pending = differingRows(undecided ? first.metrics : countsOf(rows)) - differingRows(metrics)
  const equal = findings.length === 0 && !undecided
  return { ...first, equal, findings, metrics, pending, unsettled, undecided }
}

export function countsOf(findings: Finding[]): RowCounts {
  const counts = { missing: 0, extra: 0, changed: 0, duplicate: 0 }
  for (const finding of findings.filter(isAboutRow))
    counts[finding.kind as keyof RowCounts] += rowsIn(finding)
  return counts
}

const byId = (findings: Finding[]) => new Map(findings.map((finding) => [idOf(finding), finding]))

/** Whether every row that differs has its finding. */
function isWhole({ findings, metrics }: Comparison): boolean {
  const isUnpaired = findings.some(({ kind }) => kind === 'missing_table' || kind === 'row_count')
  return !isUnpaired && differingRows(countsOf(findings)) >= differingRows(metrics)
}

/** A key that failed to find its row would pass for settled, so only plain ones narrow a look. */
function findsRows(keys: Row[], { columns }: TableSchema): boolean {
  const kinds = new Map(columns.map(({ name, type }) => [name, type.kind]))
  return keys.flatMap(Object.entries).every(([name, value]) => {
    if (typeof value === 'string')
      return ['text', 'uuid'].includes(kinds.get(name) ?? '') && !isAbridged(value)
    return kinds.get(name) === 'integer' && (typeof value === 'bigint' || Number.isSafeInteger(value))
  })
}
