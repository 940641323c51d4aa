import type { Comparison } from '../compare/compare-tables.js'
import { CdcError } from '../model/errors.js'
import { counted, showNumber } from '../report/wording.js'
import { observe } from './observe.js'
import { namesOf, type TableCheck } from './pair.js'
import { settle } from './settle.js'

const uncountable = 'A count cannot tell rows in flight from lost ones. With `live`, use toHaveSameKeysAs.'

function describe({ equal, metrics }: Comparison): string {
  const rows = counted(metrics.source_rows, 'row')
  return equal
    ? `${rows} on both sides.`
    : `The source has ${rows}, and the target ${showNumber(metrics.target_rows)}.`
}

export const sameRowCount: TableCheck = (pair) =>
  settle(namesOf('row_count', pair), pair.wait, async (passage) => {
    if (pair.options.live) throw new CdcError(uncountable)
    const seen = await observe(pair, { aspect: 'count', describe }, passage)
    const { source_rows, target_rows } = seen.metrics
    return { ...seen, metrics: { source_rows, target_rows, pg_count: source_rows, s3_count: target_rows } }
  })
