import { isDeepStrictEqual } from 'node:util'
import pLimit from 'p-limit'
import { during } from '../clients/activity.js'
import { prepareWorkspace } from '../clients/duckdb/workspace.js'
import { poll } from '../clients/poll.js'
import type { WaitOptions } from '../model/comparison.js'
import { CdcError, messageOf } from '../model/errors.js'
import type { CheckResult, Finding, StageReport } from '../model/results.js'
import { showDuration } from '../model/wording.js'
import type { Barrier, BarrierRequest, Passage } from '../pipeline/barrier.js'
import { type Limits, newLows } from '../pipeline/wait.js'
import { type Route, whileStill } from './route.js'

/** What a check saw at one moment. An `error` is a target that is not there yet, so polling goes on. */
export interface Observation extends Pick<CheckResult, 'message' | 'metrics' | 'findings' | 'engine'> {
  status: 'ok' | 'fail' | 'error'
  /** When the target was last written, in milliseconds since 1970, where its store knows. */
  committedAt?: number
}

/** With a `passage`, the pipeline has caught up. */
export type Look = (passage?: Passage) => Promise<Observation>

export interface Wait extends WaitOptions {
  /** Without one, the check polls. */
  route?: Route
  /** Nothing is on its way, so one look decides. */
  once?: boolean
  /** When the delay that `within` limits began, in milliseconds since 1970. Default: now. */
  since?: number
  /** The answer is due by then whatever the `timeout`, as a test ends. */
  latest?: number
}

type Verdict = Omit<CheckResult, 'check' | 'pair'>

/** How long a stage may make no progress, where the user gave no `timeout`. */
const patiences = { own: 120_000, attached: 240_000, polled: 30_000 }
/** Each look holds connections and a DuckDB workspace. */
const looks = pLimit(4)

/** Waits for the pipeline, by its barrier or else by polling, and gives the verdict. It never throws. */
export async function settle(
  names: Pick<CheckResult, 'check' | 'pair'>,
  wait: Wait,
  look: Look,
): Promise<CheckResult> {
  const timed = { ...wait, since: wait.since ?? Date.now() }
  const limited: Look = (passage) => looks(() => look(passage))
  let evidence: CheckResult['evidence'] = 'polled'
  try {
    const { route } = wait
    const obstacle = await route?.barrier.obstacle(route.tables)
    if (!route || obstacle) return { ...names, ...(await byPolling(names.pair, timed, limited, obstacle)) }
    evidence = 'barrier'
    return { ...names, ...(await byBarrier(route, timed, limited)) }
  } catch (error) {
    return { ...errorResult(names, error), evidence }
  }
}

export function errorResult(names: Pick<CheckResult, 'check' | 'pair'>, error: unknown): CheckResult {
  return {
    ...names,
    status: 'error',
    message: messageOf(error),
    metrics: {},
    findings: [],
    evidence: 'polled',
  }
}

/** When to stop waiting for the barrier or, without a route, polling. A `timeout` counts from now. */
export function limitsOf(
  { timeout, latest = Number.POSITIVE_INFINITY }: Wait,
  route?: Pick<Route, 'own'>,
): Required<Limits> {
  if (timeout !== undefined)
    return { deadline: Math.min(Date.now() + timeout, latest), patience: Number.POSITIVE_INFINITY }
  return { deadline: latest, patience: patiences[route ? (route.own ? 'own' : 'attached') : 'polled'] }
}

/** When polling that begins now ends, if it sees no progress. */
export function deadlineOf(wait: Wait): number {
  const { deadline, patience } = limitsOf(wait)
  return Math.min(deadline, Date.now() + patience)
}

/** How far apart the two sides are, where the check counts that. */
function distanceIn({ metrics }: Observation): bigint {
  const count = (name: string) => (typeof metrics[name] === 'number' ? Math.round(metrics[name]) : 0)
  const differing = count('missing') + count('extra') + count('changed') + count('duplicate')
  return BigInt(differing + Math.abs(count('source_rows') - count('target_rows')))
}

/** Looks until it is `ok`. With no stage to watch, progress is that fewer rows differ than ever before. */
function pollWhileClosing(look: Look, { deadline, patience }: Required<Limits>): Promise<Observation> {
  const isNewLow = newLows()
  let movedAt = Date.now()
  function isOver(seen: Observation): boolean {
    if (seen.status === 'fail' && isNewLow(distanceIn(seen))) movedAt = Date.now()
    return seen.status === 'ok' || Date.now() >= movedAt + patience
  }
  return poll(look, isOver, { deadline, every: 100 })
}

async function byPolling(
  pair: string,
  wait: Wait,
  look: Look,
  obstacle: string | undefined,
): Promise<Verdict> {
  const started = Date.now()
  const { committedAt, ...seen } = wait.once
    ? await look()
    : await during(`polling ${pair}`, () => pollWhileClosing(look, limitsOf(wait)))
  const verdict: Verdict = { ...seen, evidence: 'polled' }
  if (seen.status === 'ok') return judgeDelay(verdict, wait, Math.min(committedAt ?? Date.now(), Date.now()))
  if (wait.once) return verdict
  const doubt = `There is no barrier${obstacle ? ` (${obstacle})` : ''}, so a pipeline that is slower than that looks the same.`
  return {
    ...verdict,
    message: `${seen.message} It was polled for ${showDuration(Date.now() - started)}.\n${doubt}`,
  }
}

async function byBarrier(route: Route, wait: Wait, look: Look): Promise<Verdict> {
  const { barrier, tables, kafkaOnly } = route
  const started = Date.now()
  const limits = limitsOf(wait, route)

  /** Undefined when a difference may be a change that was made meanwhile. */
  async function attempt(isStill: boolean): Promise<Verdict | undefined> {
    prepareWorkspace()
    const passage = await barrier.pass({ tables, kafkaOnly, ...limits })
    if (!passage.passed) return lagging(passage.stages, started, passage.stalledFor)
    const passedAt = Date.now()
    const { committedAt = passedAt, ...seen } = await look(passage)
    const verdict: Verdict = { ...seen, evidence: 'barrier', stages: passage.stages }
    if (seen.status === 'ok') return judgeDelay(verdict, wait, Math.min(committedAt, passedAt))
    if (!isStill) {
      // A barrier that passed at the last moment still gets the time for this.
      const after = await barrier.pass({
        tables,
        ...limits,
        deadline: Math.max(limits.deadline, Date.now() + 1000),
        kafkaOnly: true,
      })
      if (!after.passed) return lagging(after.stages, started, after.stalledFor)
      if (!isDeepStrictEqual(after.topics, passage.topics)) return undefined
    }
    return { ...verdict, message: `${seen.message} The pipeline had caught up, so waiting will not help.` }
  }

  let verdict = await attempt(false)
  // Comparing again is no progress, or a source that is never quiet would be compared for ever.
  const deadline = Math.min(limits.deadline, Date.now() + limits.patience)
  while (!verdict && Date.now() < deadline) {
    verdict = (route.own ? await whileStill(route, () => attempt(true)) : undefined) ?? (await attempt(false))
  }
  const busy = `The source was written during every comparison for ${showDuration(Date.now() - started)}. Compare it while it is quiet, or set \`live\`.`
  return verdict ?? { status: 'error', message: busy, metrics: {}, findings: [], evidence: 'barrier' }
}

/** With `stalledFor`, the message is the same for all who waited for that stage: `stages` has each one's detail. */
export function lagging(stages: StageReport[], started: number, stalledFor?: number): Verdict {
  const { stage, detail } = stages.at(-1) ?? {}
  const fact = stalledFor
    ? `${stage} has made no progress for ${showDuration(stalledFor)}`
    : `after ${showDuration(Date.now() - started)}, ${stage} ${detail}`
  const message =
    `The pipeline is lagging: ${fact}.\n` +
    "This says nothing of its rows. Read that stage's log or, if it is only slow, raise `timeout` and the test's own."
  return { status: 'lagging', message, metrics: {}, findings: [], evidence: 'barrier', stages }
}

/** Passes the barrier, or throws with the stage that stalled. */
export async function catchUp(barrier: Barrier, request: BarrierRequest): Promise<void> {
  const started = Date.now()
  const { passed, stages } = await barrier.pass(request)
  if (!passed) throw new CdcError(lagging(stages, started).message)
}

function judgeDelay(verdict: Verdict, { within, since = 0 }: Wait, arrivedAt: number): Verdict {
  if (within === undefined) return verdict
  const delay = Math.max(0, Math.round(arrivedAt - since))
  const metrics = { ...verdict.metrics, delay_ms: delay }
  if (delay <= within) return { ...verdict, metrics }
  const detail = `It took ${showDuration(delay)}, and \`within\` allows ${showDuration(within)}.`
  const late: Finding = { kind: 'late', key: null, cause: 'unexplained', detail }
  return {
    ...verdict,
    status: 'fail',
    message: `The rows are right, but late. ${detail}`,
    metrics,
    findings: [late],
  }
}
