import { setTimeout as delay } from 'node:timers/promises'

/**
 * Looks until `done` or the deadline (milliseconds since 1970), and returns the last look. It always looks
 * once. The pause is a fiftieth of the time waited so far, so a long wait costs little and a short one ends soon.
 */
export async function poll<T>(
  look: () => Promise<T>,
  done: (seen: T) => boolean,
  { deadline = Number.POSITIVE_INFINITY, every = 15 }: { deadline?: number; every?: number } = {},
): Promise<T> {
  const started = Date.now()
  for (;;) {
    const seen = await look()
    const now = Date.now()
    if (done(seen) || now >= deadline) return seen
    await delay(Math.min(Math.max(every, (now - started) / 50), 1000, deadline - now))
  }
}

/** Lets callers share runs of `work`, at least `spacing` ms apart. Each gets a run that began after it asked. */
export function shared<T>(work: () => Promise<T>, spacing = 0): () => Promise<T> {
  let previous: Promise<unknown> = Promise.resolve()
  let next: Promise<T> | undefined
  return () => {
    next ??= previous.then(() => {
      next = undefined
      const run = work()
      previous = Promise.allSettled([run, delay(spacing)])
      return run
    })
    return next
  }
}

/** The result of `work`, or undefined if the deadline comes first. The work goes on regardless. */
export async function byDeadline<T>(work: Promise<T>, deadline: number): Promise<T | undefined> {
  const timer = new AbortController()
  const wait = Math.min(Math.max(0, deadline - Date.now()), 2 ** 31 - 1)
  try {
    return await Promise.race([work, delay(wait, undefined, { signal: timer.signal })])
  } finally {
    timer.abort()
  }
}
