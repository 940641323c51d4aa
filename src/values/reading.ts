import type { Encoding } from '../model/comparison.js'
import type { ColumnType } from '../model/schema.js'
import type { Rounding } from './decimals.js'

/** What decides whether two values of a column are equal. */
export interface ValueRules {
  type: ColumnType
  encoding?: Encoding
  /** This side's values are in that encoding. The other side's are plain. */
  encoded?: boolean
  precision?: number
  rounding?: Rounding
  /** Both sides hold a time's offset. Otherwise times are compared in UTC, as Debezium sends them. */
  keepsOffset?: boolean
}
