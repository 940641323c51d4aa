import type { ColumnType } from '../model/schema.js'
import type { Value } from '../model/values.js'
import { decoded } from '../values/canonical.js'
import type { Decimal } from '../values/decimals.js'
import { fromPostgresText } from '../values/postgres-text.js'
import type { ValueRules } from '../values/reading.js'

/** A column of a relation in the workspace. */
export interface Stored {
  sql: string
  held: ColumnType
  /** It is a VARCHAR with Postgres's text for the held type. */
  postgresText: boolean
  /** A Postgres server wrote that text. */
  fromServer?: boolean
}

export interface Field extends Stored {
  reading: ValueRules
}

/** A column that is compared, by its name in the source. */
export interface FieldPair {
  name: string
  source: Field
  target: Field
  tolerance?: Decimal
}

/** The value of a cell that a query gave for this column. */
export function heldValue(cell: Value, { held, postgresText }: Stored): Value {
  if (!postgresText || typeof cell !== 'string') return cell
  // An array with bounds stays text, as a list would lose them.
  return held.kind === 'array' && cell.startsWith('[') ? cell : fromPostgresText(cell, held)
}

/** The value of a cell, for a finding. */
export function shownValue(cell: Value | undefined, field: Field): Value {
  return decoded(heldValue(cell ?? null, field), field.reading)
}
