import { logFaults } from '../compare/history/log-faults.js'
import { caveatsOf } from '../compare/history/tracks.js'
import type { LogOptions } from '../config/history.js'
import type { CheckResult } from '../model/results.js'
import type { LogEvent } from '../stores/logs/log.js'
import { withCaveats } from './caveats.js'
import { type Changes, changedIn, orAbsent, verdictOn, waitFor } from './history.js'
import { namesOf } from './pair.js'
import { settle } from './settle.js'

/** Every state and delete is in the log, in order for each key. */
export function logged(
  changes: Changes,
  read: () => Promise<LogEvent[]>,
  options: LogOptions,
): Promise<CheckResult> {
  return settle(namesOf('log', changes), waitFor(changes), (caughtUp) =>
    orAbsent(caughtUp, async () => {
      const [changed, events] = await Promise.all([changedIn(changes), read()])
      const faults = await logFaults(changed, events, options)
      const place = `in the log, in order${options.exactlyOnce ? ' and once' : ''}`
      return withCaveats(verdictOn(changed, faults, place), caveatsOf(changed, events, options))
    }),
  )
}
