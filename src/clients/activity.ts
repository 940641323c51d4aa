// What this process is busy with or waiting for, so that a long run can say so.

export interface Activity {
  /** Such as "waiting for Debezium, which has no replication slot named debezium". It is asked anew each time. */
  describe(): string
  /** Milliseconds since 1970. */
  startedAt: number
}

// The plugin and the tests' own imports may each load a copy of this module.
const key = Symbol.for('vitest-cdc.activities')
const holder = globalThis as { [key]?: Set<Activity> }
holder[key] ??= new Set()
const running = holder[key]

/** Lists `work` among the activities until it ends. */
export async function during<T>(description: string | (() => string), work: () => Promise<T>): Promise<T> {
  const describe = typeof description === 'string' ? () => description : description
  const activity = { describe, startedAt: Date.now() }
  running.add(activity)
  try {
    return await work()
  } finally {
    running.delete(activity)
  }
}

/** The oldest first. */
export function activities(): Activity[] {
  return [...running]
}
