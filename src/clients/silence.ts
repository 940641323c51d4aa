import { CdcError } from '../model/errors.js'

/** In milliseconds. */
export interface Deadlines {
  /** To connect and log in, and for a statement that takes the server no work. */
  connect: number
  /** For a lock, or for a pooler to have a connection free. */
  lock: number
  /** For the next bytes of an answer. */
  answer: number
}

const longestTimer = 2 ** 31 - 1

/** From an address's `connect_timeout` and `timeout_s`. */
export function deadlinesOf(parameters: Record<string, string | undefined>): Deadlines {
  const [connect, any] = ['connect_timeout', 'timeout_s'].map((name) => {
    const seconds = Number(parameters[name] || 0)
    if (Number.isNaN(seconds))
      throw new CdcError(`The address's ${name} is not a number. Give it in seconds.`)
    return seconds > 0 ? Math.min(Math.ceil(1000 * seconds), longestTimer) : undefined
  })
  return { connect: connect ?? any ?? 10_000, lock: any ?? 60_000, answer: any ?? 900_000 }
}

/** Our timeout comes this much after the server's own, whose error says what it was waiting for. */
const grace = 500

/**
 * Calls `onSilence` each time that `received` has stayed the same for `ms`, until the returned function is
 * called. It counts timer ticks and not elapsed time, so that a blocked event loop is not taken for a silent server.
 */
export function watchSilence(received: () => number, ms: number, onSilence: () => void): () => void {
  const looks = Math.max(4, Math.ceil(ms / 1000))
  let [last, quiet] = [received(), 0]
  const timer = setInterval(() => {
    const now = received()
    quiet = now === last ? quiet + 1 : 0
    last = now
    if (quiet > 0 && quiet % looks === 0) onSilence()
  }, ms / looks)
  return () => clearInterval(timer)
}

export const silenceOf = (ms: number) =>
  Object.assign(new Error(`no answer within ${ms / 1000} s`), { code: 'ETIMEDOUT' })

export const isSilence = (error: unknown) => (error as { code?: string } | undefined)?.code === 'ETIMEDOUT'

/** How long a query may be silent before we ask the server whether it is still running. */
const livenessCheckMs = 15_000

/** How long we try to cancel a query on the server once it has timed out here. */
export const cancelTimeoutMs = 1000

export interface WatchedQuery {
  /** How many bytes have come. */
  received(): number
  deadline: number
  /** Asks over another connection, which tells a slow query from a lost one long before the deadline. */
  isRunning?(timeoutMs: number): Promise<boolean>
  giveUp(cause: Error): void
}

/** Returns the function that ends the watch. */
export function watchQuery({ received, deadline, isRunning, giveUp }: WatchedQuery): () => void {
  let isOver = false
  async function ask() {
    const before = received()
    // A server that turns a further connection away is alive.
    if (await isRunning?.(livenessCheckMs).catch((error: unknown) => !isSilence(error))) return
    // The answer may be on its way.
    await new Promise((resolve) => setTimeout(resolve, 4 * grace).unref())
    if (!isOver && received() === before) giveUp(silenceOf(livenessCheckMs))
  }
  const stops = [
    watchSilence(received, deadline + grace, () => giveUp(silenceOf(deadline))),
    ...(isRunning ? [watchSilence(received, livenessCheckMs, ask)] : []),
  ]
  return () => {
    isOver = true
    for (const stop of stops) stop()
  }
}

/** The result of `work`, or a timeout error after `ms`. The work is not cancelled. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T> {
  let stop = () => {}
  const late = new Promise<never>((_, reject) => {
    const giveUp = () => reject(silenceOf(ms))
    stop = watchSilence(() => 0, ms, giveUp)
  })
  return Promise.race([work, late]).finally(stop)
}
