import type { Comparison } from '../compare/compare-tables.js'
import { caveatsIn } from './caveats.js'
import { describeDifferences, observe } from './observe.js'
import { namesOf, type TableCheck } from './pair.js'
import { settle } from './settle.js'

function describe(comparison: Comparison): string {
  if (comparison.equal) return 'Every column is there, in a type that can hold its values.'
  return describeDifferences(comparison, 0, 'row')
}

export const sameSchema: TableCheck = (pair) =>
  settle(namesOf('schema', pair), pair.wait, async (caughtUp) => {
    const seen = await observe(pair, { aspect: 'schema', describe }, caughtUp)
    return { ...seen, metrics: caveatsIn(seen.metrics) }
  })
