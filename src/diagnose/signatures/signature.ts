import type { Cell } from '../../model/results.js'
import type { Column } from '../../model/schema.js'
import { exactJson, type Value } from '../../model/values.js'
import type { CauseName } from '../cause-catalog.js'

/** How a cause shows in a cell that differs. */
export interface Signature {
  cause: CauseName
  /** `sample` holds this column's differing cells from every sampled row, this one included. */
  matches(cell: Cell, column: Column, sample: Cell[]): boolean
  /** A stale row cannot look like this, so the cause holds whatever else differs in the row. */
  conclusive?: boolean
}

export function textOf(value: Value): string {
  return typeof value === 'object' ? exactJson(value) : `${value}`
}

/** One cell may fit by chance, as when an update moved a time by an hour. A fault shows in most of them. */
export function inMost(sample: Cell[], fits: (cell: Cell) => boolean): boolean {
  return sample.filter(fits).length * 2 > sample.length
}
