import type { Field, FieldPair } from './fields.js'
import { unlessLong } from './long-values.js'
import { decimalHolding } from './quick.js'
import type { Rows, Selection } from './selection.js'

/** Whether a query on parsed rows failed for a NaN, which only text holds. */
export const isUnparsable = (error: unknown) =>
  error instanceof Error && error.message.startsWith('Conversion Error')

/** A decimal in its DuckDB type, or an error. Only a Postgres server's own text is sure to read so. */
function parsedSql({ sql, held, fromServer }: Field): string | undefined {
  if (!fromServer || held.kind !== 'decimal') return undefined
  const type = `DECIMAL(${held.precision}, ${held.scale})`
  return decimalHolding(held) === type ? `CAST(${sql} AS ${type})` : undefined
}

/**
 * Each side with its compared columns alone. With `parse`, decimals are parsed before the join, which then
 * moves fewer bytes. A key keeps its text, by which samples are ordered. A long value is an error, but in `whole` columns.
 */
export function narrowed(
  selection: Selection,
  key: FieldPair[],
  { parse, whole }: { parse: boolean; whole: string[] },
): Selection {
  const columns = { source: [] as string[], target: [] as string[] }
  const pairs = selection.pairs.map((pair, at) => {
    const { encoding, precision } = pair.source.reading
    const wanted = parse && !encoding && precision === undefined && !pair.tolerance && !key.includes(pair)
    const field = (side: keyof Rows): Field => {
      const sql = wanted ? parsedSql(pair[side]) : undefined
      const own = whole.includes(pair.name) ? pair[side].sql : unlessLong(pair, side)
      columns[side].push(`${sql ?? own} AS ${side}${at}`)
      return { ...pair[side], sql: `${side}${at}`, postgresText: pair[side].postgresText && !sql }
    }
    return { ...pair, source: field('source'), target: field('target') }
  })
  const narrow = ({ source, target }: Rows): Rows => ({
    source: `(SELECT ${columns.source.join(', ')} FROM ${source})`,
    target: `(SELECT ${columns.target.join(', ')} FROM ${target})`,
  })
  return { ...selection, ...narrow(selection), parts: selection.parts.map(narrow), pairs }
}
