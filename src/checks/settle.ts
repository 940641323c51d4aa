import { isDeepStrictEqual } from 'node:util'
import pLimit from 'p-limit'
import { poll } from '../clients/poll.js'
import type { WaitOptions } from '../model/comparison.js'
import { messageOf } from '../model/errors.js'
import type { CheckResult, Finding, StageReport } from '../model/results.js'
import { showDuration } from '../report/wording.js'
import { prepareWorkspace } from '../stores/duckdb/workspace.js'
import type { Passage } from '../sync/barrier.js'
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

const timeouts = { own: 120_000, attached: 240_000, polled: 30_000 }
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
    if (!route || obstacle) return { ...names, ...(await byPolling(timed, limited, obstacle)) }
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

/** When to stop waiting for the barrier or, without a route, polling. */
export function deadlineOf({ timeout, latest = Number.POSITIVE_INFINITY }: Wait, route?: Route): number {
  const usual = timeouts[route ? (route.own ? 'own' : 'attached') : 'polled']
  return Math.min(Date.now() + (timeout ?? usual), latest)
}

async function byPolling(wait: Wait, look: Look, obstacle: string | undefined): Promise<Verdict> {
  const started = Date.now()
  const deadline = wait.once ? started : deadlineOf(wait)
  const { committedAt, ...seen } = await poll(look, ({ status }) => status === 'ok', { deadline, every: 100 })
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
  const deadline = deadlineOf(wait, route)

  /** Undefined when a difference may be a change that was made meanwhile. */
  async function attempt(isStill: boolean): Promise<Verdict | undefined> {
    prepareWorkspace()
    const passage = await barrier.pass({ tables, deadline, kafkaOnly })
    if (!passage.passed) return lagging(passage.stages, started)
    const passedAt = Date.now()
    const { committedAt = passedAt, ...seen } = await look(passage)
    const verdict: Verdict = { ...seen, evidence: 'barrier', stages: passage.stages }
    if (seen.status === 'ok') return judgeDelay(verdict, wait, Math.min(committedAt, passedAt))
    if (!isStill) {
      // A barrier that passed at the last moment still gets the time for this.
      const after = await barrier.pass({
        tables,
        deadline: Math.max(deadline, Date.now() + 1000),
        kafkaOnly: true,
      })
      if (!after.passed) return lagging(after.stages, started)
      if (!isDeepStrictEqual(after.topics, passage.topics)) return undefined
    }
    return { ...verdict, message: `${seen.message} The pipeline had caught up, so waiting will not help.` }
  }

  let verdict = await attempt(false)
  while (!verdict && Date.now() < deadline) {
    verdict = (route.own ? await whileStill(route, () => attempt(true)) : undefined) ?? (await attempt(false))
  }
  const busy = `The source was written during every comparison for ${showDuration(Date.now() - started)}. Compare it while it is quiet, or set \`live\`.`
  return verdict ?? { status: 'error', message: busy, metrics: {}, findings: [], evidence: 'barrier' }
}

export function lagging(stages: StageReport[], started: number): Verdict {
  const stalled = stages.at(-1)
  const message =
    `The pipeline is lagging: after ${showDuration(Date.now() - started)}, ${stalled?.stage} ${stalled?.detail}.\n` +
    "This says nothing of its rows. Read that stage's log or, if it is only slow, raise `timeout` and the test's own."
  return { status: 'lagging', message, metrics: {}, findings: [], evidence: 'barrier', stages }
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
