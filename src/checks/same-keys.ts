import type { Comparison } from '../compare/compare-tables.js'
import { counted } from '../model/wording.js'
import { settleLive } from './live/live.js'
import { describeDifferences, observe } from './observe.js'
import { namesOf, type TableCheck } from './pair.js'
import { settle } from './settle.js'

function describe(comparison: Comparison): string {
  const { source_rows, extra } = comparison.metrics
  if (comparison.equal) return `The same ${counted(source_rows, 'key')} on both sides.`
  return describeDifferences(comparison, source_rows + extra, 'key')
}

/** No key is missing, extra or there twice. */
export const sameKeys: TableCheck = (pair) =>
  pair.options.live
    ? settleLive(namesOf('key', pair), pair, { aspect: 'keys', describe })
    : settle(namesOf('key', pair), pair.wait, (caughtUp) =>
        observe(pair, { aspect: 'keys', describe }, caughtUp),
      )
