import type {} from 'vitest'
import { checkLogged, checkReplayed, checkVersioned } from '../api/history.js'
import { type Log, logSideOf, tableOperand } from '../api/logs.js'
import { changesOf, sideOf } from '../api/sides.js'
import type { TableHandle, TablesHandle } from '../api/tables.js'
import { type LogOptions, logSchema, type VersionOptions, versionSchema } from '../config/history.js'
import { comparisonSchema } from '../config/options.js'
import { parseWith } from '../config/validate.js'
import type { ComparisonOptions } from '../model/comparison.js'
import { defineMatchers } from './define-matchers.js'

declare module 'vitest' {
  interface Matchers {
    /** Every state and delete is in the log, in order for each key. Redelivery passes, unless `exactlyOnce`. */
    toBeLoggedIn(log: Log, options?: LogOptions): Promise<void>
    /** Each changed key has every version, in periods that meet, and one active row unless it is deleted. */
    toBeVersionedIn(history: TableHandle, options?: VersionOptions): Promise<void>
    /** Merging the log gives the table. An empty log is an error. */
    toReplayTo(table: TableHandle | TablesHandle, options?: Omit<ComparisonOptions, 'live'>): Promise<void>
  }
}

defineMatchers({
  async toBeLoggedIn({ subject, args: [log, options], latest }) {
    const params = { options: parseWith(logSchema, options), latest }
    return checkLogged(changesOf(subject, 'The subject'), logSideOf(log, 'The argument'), params)
  },
  async toBeVersionedIn({ subject, args: [history, options], latest }) {
    const params = { options: parseWith(versionSchema, options), latest }
    return checkVersioned(changesOf(subject, 'The subject'), tableOperand(history, 'The history'), params)
  },
  async toReplayTo({ subject, args: [target, options], latest }) {
    const params = { options: parseWith(comparisonSchema.omit({ live: true }), options), latest }
    return checkReplayed(logSideOf(subject, 'The subject'), sideOf(target, 'The target'), params)
  },
})
