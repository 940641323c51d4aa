import type { Comparison } from '../compare/compare-tables.js'
import { counted } from '../report/wording.js'
import { describeDifferences, observe } from './observe.js'
import { namesOf, type TableCheck } from './pair.js'
import { settle } from './settle.js'

function describe(comparison: Comparison): string {
  const { source_rows, extra } = comparison.metrics
  if (comparison.equal) return `${counted(source_rows, 'row')}, equal in every column.`
  return describeDifferences(comparison, source_rows + extra, 'row')
}

/** Schema, row count, key set and every value agree, and no key is there twice. */
export const replicated: TableCheck = (pair) =>
  settle(namesOf('data_integrity', pair), pair.wait, (passage) =>
    observe(pair, { aspect: 'rows', describe }, passage),
  )
