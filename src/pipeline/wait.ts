// How long a stage is waited for. Nothing here knows what a stage is made of.
import { during } from '../clients/activity.js'
import { byDeadline, delay } from '../clients/poll.js'
import type { StageReport } from '../model/results.js'

/** A wait ends at whichever comes first. */
export interface Limits {
  /** Milliseconds since 1970. No progress moves it. */
  deadline?: number
  /** How many milliseconds a stage may go without progress. */
  patience?: number
}

export interface Look {
  passed: boolean
  /** The position reached, or what is being waited for. */
  detail: string
  /** The distance to the goal, in the stage's own unit. Each new low is progress. */
  remaining?: bigint
}

/** One wait for one stage. */
export interface StageWait {
  name: string
  look(): Promise<Look>
  /**
   * Whether the stage has done work that comes before the goal since this was last asked, which `look` may
   * not show. It is asked seldom and only in a long wait, so it may cost more. It must come to say no for
   * good if the goal is never reached, whatever else the stage does.
   */
  moved?(): Promise<boolean>
}

export interface StageOutcome {
  report: StageReport
  /** It made no progress for the whole of `patience`. */
  isStalled: boolean
}

const surveysPerPatience = 12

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

/** Looks at the stage until it has passed, or a limit is reached. */
export async function awaitStage(
  stage: StageWait,
  { deadline = Number.POSITIVE_INFINITY, patience = Number.POSITIVE_INFINITY }: Limits,
): Promise<StageOutcome> {
  const started = Date.now()
  const isNewLow = newLows()
  let movedAt = started
  let last: Look = { passed: false, detail: 'has not answered' }
  let isOver = false
  const endsAt = () => Math.min(deadline, movedAt + patience)

  async function keepLooking(): Promise<true> {
    do {
      last = await stage.look()
      if (isNewLow(last.remaining)) movedAt = Date.now()
      if (!last.passed) await delay(untilNextLook(started))
    } while (!last.passed && !isOver)
    return true
  }

  // Apart from the looks, as one of them can last a whole run of a batch writer.
  let isSurveying = false
  async function survey(): Promise<void> {
    if (isSurveying) return
    isSurveying = true
    // A survey that fails proves no progress. Where the cause matters, a look meets it too.
    if (await stage.moved?.().catch(() => false)) movedAt = Date.now()
    isSurveying = false
  }

  const surveys = Number.isFinite(patience) ? setInterval(survey, patience / surveysPerPatience) : undefined
  try {
    await during(
      () => `waiting for ${stage.name}, which ${last.detail}`,
      async () => {
        const looking = keepLooking()
        while (!(await byDeadline(looking, endsAt())) && Date.now() < endsAt());
      },
    )
  } finally {
    isOver = true
    clearInterval(surveys)
  }
  const { passed, detail } = last
  return {
    report: { stage: stage.name, passed, detail, ms: Date.now() - started },
    isStalled: !passed && movedAt + patience < deadline,
  }
}

/**
 * The pause grows with the wait, from 16 ms to a second. It ends on a beat of the clock, so that all who
 * wait look at the same moments and can share one read.
 */
function untilNextLook(started: number): number {
  const now = Date.now()
  const beat = 2 ** Math.floor(Math.log2(Math.min(Math.max(16, (now - started) / 40), 1024)))
  return beat - (now % beat)
}
