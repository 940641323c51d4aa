import type { Comparison } from '../compare/compare-tables.js'
import type { CheckResult } from '../model/results.js'
import { counted, showNumber } from '../model/wording.js'
import { caveatsIn } from './caveats.js'
import { observe } from './observe.js'
import { namesOf, type TableCheck } from './pair.js'
import { sameKeys } from './same-keys.js'
import { settle } from './settle.js'

function describe({ equal, metrics }: Comparison): string {
  const rows = counted(metrics.source_rows, 'row')
  return equal
    ? `${rows} on both sides.`
    : `The source has ${rows}, and the target ${showNumber(metrics.target_rows)}.`
}

export const sameRowCount: TableCheck = async (pair) => {
  const names = namesOf('row_count', pair)
  // A count cannot tell rows in flight from lost ones.
  if (pair.options.live) {
    const { metrics, ...result } = await sameKeys(pair)
    return { ...result, ...names, metrics: { ...metrics, ...countsIn(metrics) } }
  }
  return settle(names, pair.wait, async (caughtUp) => {
    const seen = await observe(pair, { aspect: 'count', describe }, caughtUp)
    return { ...seen, metrics: { ...caveatsIn(seen.metrics), ...countsIn(seen.metrics) } }
  })
}

function countsIn({ source_rows, target_rows }: CheckResult['metrics']): CheckResult['metrics'] {
  if (source_rows === undefined || target_rows === undefined) return {}
  return { source_rows, target_rows, pg_count: source_rows, s3_count: target_rows }
}
