import type { Comparison } from '../compare/compare-tables.js'
import type { CheckResult } from '../model/results.js'
import type { Row } from '../model/values.js'
import { counted } from '../model/wording.js'
import { settleLive } from './live/live.js'
import { describeDifferences, observe } from './observe.js'
import { namesOf, type TableCheck, type TablePair } from './pair.js'
import { settle } from './settle.js'

function describe(comparison: Comparison): string {
  const { source_rows, extra } = comparison.metrics
  const how = { join: '', checksum: ', by checksums', spark: ', on Spark' }[comparison.engine ?? 'join']
  if (comparison.equal) return `${counted(source_rows, 'row')}, equal in every column${how}.`
  return describeDifferences(comparison, source_rows + extra, 'row')
}

/** Schema, row count, key set and every value agree, and no key is there twice. */
export const replicated: TableCheck = (pair) =>
  pair.options.live
    ? settleLive(namesOf('data_integrity', pair), pair, { aspect: 'rows', describe })
    : replicatedIn(pair)

/** The same, for the rows with these keys. */
export function replicatedIn(pair: TablePair, keys?: Row[]): Promise<CheckResult> {
  return settle(namesOf('data_integrity', pair), pair.wait, (caughtUp) =>
    observe(pair, { aspect: 'rows', keys, describe }, caughtUp),
  )
}
