/** On the global timer, which a test can replace with a fake clock. */
export function delay(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms))
}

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

/** `shared`, where each caller asks about a key and one run answers for all of them. */
export function batched<Key, T>(work: (keys: Key[]) => Promise<T>): (key: Key) => Promise<T> {
  const asked = new Set<Key>()
  const run = shared(() => {
    const keys = [...asked]
    asked.clear()
    return work(keys)
  })
  return (key) => {
    asked.add(key)
    return run()
  }
}

/** Lets callers share the run of `work` that is under way, or one that ended less than `maxAge` ms ago. */
export function recent<T>(work: () => Promise<T>, maxAge: number): () => Promise<T> {
  let last: Promise<T> | undefined
  let expires = 0
  return () => {
    if (last && Date.now() < expires) return last
    expires = Number.POSITIVE_INFINITY
    last = work().finally(() => {
      expires = Date.now() + maxAge
    })
    return last
  }
}

/** The result of `work`, or undefined if the deadline comes first. The work goes on regardless. */
export async function byDeadline<T>(work: Promise<T>, deadline: number): Promise<T | undefined> {
  const wait = Math.min(Math.max(0, deadline - Date.now()), 2 ** 31 - 1)
  let timer: NodeJS.Timeout | undefined
  const expiry = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), wait)
  })
  return Promise.race([work, expiry]).finally(() => clearTimeout(timer))
}
