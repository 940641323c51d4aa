import type { Comparison } from '../compare/compare-tables.js'
import type { Change } from '../model/changes.js'
import type { CheckResult } from '../model/results.js'
import { exactJson } from '../model/values.js'
import { counted } from '../model/wording.js'
import { settleLive } from './live/live.js'
import { describeDifferences, differingKeys, observe } from './observe.js'
import { namesOf, type TablePair } from './pair.js'
import { settle } from './settle.js'

/**
 * Each changed key is in the target as it is in the source now, so a later change to it is no false alarm.
 * A truncate, or a change to a table without a key, has an empty key, which stands for every row.
 */
export function propagated(pair: TablePair, changes: Change[], committedAt: number): Promise<CheckResult> {
  const touched = changes.flatMap(({ key, oldKey }) => (oldKey ? [key, oldKey] : [key]))
  const keys = [...new Map(touched.map((key) => [exactJson(key), key])).values()]
  const describe = (comparison: Comparison) =>
    comparison.equal
      ? `${counted(changes.length, 'change')} arrived.`
      : describeDifferences(comparison, keys.length, 'changed row')

  if (pair.options.live)
    return settleLive(namesOf('change_propagation', pair), pair, { aspect: 'rows', keys, describe })
  return settle(
    namesOf('change_propagation', pair),
    { ...pair.wait, since: committedAt },
    async (caughtUp) => {
      const seen = await observe(pair, { aspect: 'rows', keys, describe }, caughtUp)
      // A fault of the whole table, such as a missing column, fails them all.
      const failed =
        seen.status === 'ok' ? 0 : Math.min(differingKeys(seen.metrics) || changes.length, changes.length)
      return {
        ...seen,
        metrics: { ...seen.metrics, validated_changes: changes.length - failed, failed_changes: failed },
      }
    },
  )
}
