import { afterEach, beforeEach, vi } from 'vitest'
import { settle } from '../../../src/checks/settle.js'

/** Each test of the file starts at time 0. */
export function useFakeClock() {
  beforeEach(() => void vi.useFakeTimers({ now: 0 }))
  afterEach(() => void vi.useRealTimers())
}

/** Runs the clock until `work` has ended. */
export async function ended(work) {
  const [result] = await Promise.all([work, vi.runAllTimersAsync()])
  return result
}

export const verdictOf = (wait, look) => ended(settle({ check: 'replicated', pair: 'orders' }, wait, look))
