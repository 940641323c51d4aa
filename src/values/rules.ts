import type { ColumnOptions, Encoding } from '../model/comparison.js'
import { type ColumnType, leafType } from '../model/schema.js'
import { type Decimal, parseDecimal, type Rounding } from './decimals.js'

/** What decides whether two values of a column are equal. */
export interface ValueRules {
  type: ColumnType
  encoding?: Encoding
  /** This side's values are in that encoding, and the other side's are plain. */
  encoded?: boolean
  precision?: number
  rounding?: Rounding
  /**
   * Both sides hold a time's offset, so it is compared too. Otherwise times are compared in UTC, as Debezium
   * sends them.
   */
  keepsOffset?: boolean
}

type Declared = Pick<ColumnOptions, 'encoding' | 'precision'> & { tolerance?: unknown }

/** The values are taken as they are stored: nothing is decoded or rounded first. */
export const isVerbatim = ({ encoding, precision }: Declared) => !encoding && precision === undefined

/** Two different values may count as equal. */
export const isLenient = ({ precision, tolerance }: Declared) => (precision ?? tolerance) !== undefined

/** Nothing is declared that changes what is equal. */
export const isExact = (declared: Declared) => isVerbatim(declared) && !isLenient(declared)

/** Only a column of a time type can hold a time's offset from UTC. */
export const keepOffsets = (...types: ColumnType[]) => types.every((type) => leafType(type).kind === 'time')

/** Undefined unless it is a number that is not negative. */
export function parseTolerance(declared: ColumnOptions['tolerance']): Decimal | undefined {
  const tolerance = parseDecimal(String(declared).trim())
  return tolerance && tolerance.units >= 0n ? tolerance : undefined
}
