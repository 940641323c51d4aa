import { isExact } from '../values/rules.js'
import { bySide, type Field, type FieldPair, type SideName } from './fields.js'
import { unlessLong } from './long-values.js'
import { decimalHolding } from './numeric-sql.js'
import type { Relations, Selection } from './selection.js'

/** Whether a query failed to parse a decimal, which happens for NaN. The join then starts again with text. */
export const isUnparsable = (error: unknown) =>
  error instanceof Error && error.message.startsWith('Conversion Error')

/** SQL that parses a decimal's text. Only text from a Postgres server is sure to parse without rounding. */
function parsedSql({ sql, storedAs, fromServer }: Field): string | undefined {
  if (!fromServer || storedAs.kind !== 'decimal') return undefined
  const type = `DECIMAL(${storedAs.precision}, ${storedAs.scale})`
  return decimalHolding(storedAs) === type ? `CAST(${sql} AS ${type})` : undefined
}

/**
 * Selects only the compared columns of each side. With `parse`, decimals are parsed before the join, which
 * then moves fewer bytes; a key keeps its text, by which findings are ordered. A long value raises an error,
 * except in the `whole` columns.
 */
export function projected(
  selection: Selection,
  key: FieldPair[],
  { parse, whole }: { parse: boolean; whole: string[] },
): Selection {
  const columns = bySide((): string[] => [])
  const pairs = selection.pairs.map((pair, at) => {
    const wanted =
      parse && isExact({ ...pair.source.rules, tolerance: pair.tolerance }) && !key.includes(pair)
    const field = (side: SideName): Field => {
      const sql = wanted ? parsedSql(pair[side]) : undefined
      const own = whole.includes(pair.name) ? pair[side].sql : unlessLong(pair, side)
      columns[side].push(`${sql ?? own} AS ${side}${at}`)
      return { ...pair[side], sql: `${side}${at}`, postgresText: pair[side].postgresText && !sql }
    }
    return { ...pair, ...bySide(field) }
  })
  const narrow = (rows: Relations) =>
    bySide((side) => `(SELECT ${columns[side].join(', ')} FROM ${rows[side]})`)
  return { ...selection, ...narrow(selection), parts: selection.parts.map(narrow), pairs }
}
