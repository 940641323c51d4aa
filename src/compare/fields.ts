import type { ColumnType } from '../model/schema.js'
import type { Value } from '../model/values.js'
import { decoded } from '../values/canonical.js'
import type { Decimal } from '../values/decimals.js'
import { fromPostgresText } from '../values/postgres-text.js'
import type { ValueRules } from '../values/rules.js'

/** A column of a relation in DuckDB: the SQL that selects it, and the type in which its store holds it. */
export interface StoredColumn {
  sql: string
  storedAs: ColumnType
  /** DuckDB has it as a VARCHAR, with Postgres's text for the `storedAs` type. */
  postgresText: boolean
  /** That text came from a Postgres server, and not from a user's literal rows. */
  fromServer?: boolean
}

export interface Field extends StoredColumn {
  rules: ValueRules
}

/** A column that is compared, by its name in the source. */
export interface FieldPair {
  name: string
  source: Field
  target: Field
  tolerance?: Decimal
}

export type SideName = 'source' | 'target'

export type BySide<T> = Record<SideName, T>

export const bySide = <T>(of: (side: SideName) => T): BySide<T> => ({
  source: of('source'),
  target: of('target'),
})

export const isText = ({ postgresText, storedAs }: StoredColumn) =>
  postgresText || storedAs.kind === 'text' || storedAs.kind === 'json'

/** Both sides hold text in no encoding, so equal texts are equal values. Different texts may be too. */
export const areBothText = ({ source, target }: FieldPair) =>
  isText(source) && isText(target) && !source.rules.encoding

/** SQL that is NULL unless the condition holds. */
export const when = (condition: string, sql: string) => `CASE WHEN ${condition} THEN ${sql} END`

/** The exact value of a cell that DuckDB returned for this column. */
export function storedValue(cell: Value, { storedAs, postgresText }: StoredColumn): Value {
  if (!postgresText || typeof cell !== 'string') return cell
  // An array with bounds stays text, as a list would lose them.
  return storedAs.kind === 'array' && cell.startsWith('[') ? cell : fromPostgresText(cell, storedAs)
}

/** The value of a cell, for a finding. */
export function shownValue(cell: Value | undefined, field: Field): Value {
  return decoded(storedValue(cell ?? null, field), field.rules)
}
