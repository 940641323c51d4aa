// How long a stage is waited for.
import { during } from '../clients/activity.js'
import { byDeadline, delay } from '../clients/poll.js'
import type { Limits, Progress, StageWait } from './stage.js'

/** How long a stage may make no progress, where the user gave no `timeout`. */
export const stallTimeouts = { own: 120_000, attached: 240_000, polled: 30_000 }

/** How often `moved` is asked within one stall timeout. */
const checksPerTimeout = 12

/** Answers whether each distance is shorter than all before it. The first is only the start. */
export function newLows(): (distance: bigint | undefined) => boolean {
  let lowest: bigint | undefined
  return (distance) => {
    if (distance === undefined || (lowest !== undefined && distance >= lowest)) return false
    const isFirst = lowest === undefined
    lowest = distance
    return !isFirst
  }
}

/** Looks at the stage until it has passed or stopped, or a limit is reached. It returns the last look. */
export async function awaitStage(
  name: string,
  wait: StageWait,
  { deadline = Number.POSITIVE_INFINITY, stallTimeout = Number.POSITIVE_INFINITY, once }: Limits,
  signal?: AbortSignal,
): Promise<Progress & { stalledFor?: number }> {
  const started = Date.now()
  const isNewLow = newLows()
  let movedAt = started
  let last: Progress = { passed: false, detail: 'has not answered' }
  let isOver = false
  const endsAt = () => Math.min(deadline, movedAt + stallTimeout)

  async function keepLooking(): Promise<true> {
    while (!isOver) {
      signal?.throwIfAborted()
      last = await wait.look()
      if (isNewLow(last.remaining)) movedAt = Date.now()
      if (last.passed || last.stoppedBy || once) break
      await delay(untilNextLook(started))
    }
    return true
  }

  // This runs on its own timer, as one look can last a whole run of a batch writer.
  let isChecking = false
  async function checkMoved(): Promise<void> {
    if (isChecking) return
    isChecking = true
    // An error here only means that no progress was seen. If it matters, `look` throws it too.
    if (await wait.moved?.().catch(() => false)) movedAt = Date.now()
    isChecking = false
  }

  const timer = Number.isFinite(stallTimeout)
    ? setInterval(checkMoved, stallTimeout / checksPerTimeout)
    : undefined
  try {
    await during(
      () => `waiting for ${name}, which ${last.detail}`,
      async () => {
        const looking = keepLooking()
        while (!(await byDeadline(looking, endsAt())) && Date.now() < endsAt());
      },
    )
  } finally {
    isOver = true
    clearInterval(timer)
  }
  const isStalled = !last.passed && !last.stoppedBy && !once && movedAt + stallTimeout < deadline
  return isStalled ? { ...last, stalledFor: stallTimeout } : last
}

/**
 * The pause grows with the wait, from 16 ms to a second. It ends at a multiple of its own length, so that
 * concurrent waits look at the same moments and can share one read.
 */
function untilNextLook(started: number): number {
  const now = Date.now()
  const period = 2 ** Math.floor(Math.log2(Math.min(Math.max(16, (now - started) / 40), 1024)))
  return period - (now % period)
}
