import { messageOf } from '../model/errors.js'
import { sqlType } from '../stores/lake/columns.js'
import type { Field, Pair } from './fields.js'
import { decimalHolding } from './quick.js'
import type { Selection } from './selection.js'

/** Whether a query on `parsed` rows failed for a value such as NaN or a year BC, which only text holds. */
export const isUnparsable = (error: unknown) => /^Conversion Error|before Christ/.test(messageOf(error))

/** The value in its DuckDB type, or an error. Only a Postgres server's own text is sure to read so. */
function parsedSql({ sql, held }: Field): string | undefined {
  const cast = () => `CAST(${sql} AS ${sqlType({ name: '', type: held })})`
  switch (held.kind) {
    case 'boolean':
    case 'integer':
      return cast()
    case 'decimal':
      return decimalHolding(held) === `DECIMAL(${held.precision}, ${held.scale})` ? cast() : undefined
    case 'date':
    case 'timestamp':
      return `CASE WHEN suffix(${sql}, 'BC') THEN error('before Christ') ELSE ${cast()} END`
    default:
      return undefined
  }
}

/**
 * Each side with its compared columns alone. With `parse`, Postgres's text is parsed before the join,
 * which then moves half the bytes. A key other than an integer keeps its text, by which samples are ordered.
 */
export function narrowed(selection: Selection, key: Pair[], parse: boolean): Selection {
  const columns = { source: [] as string[], target: [] as string[] }
  const pairs = selection.pairs.map((pair, at) => {
    const { type, encoding, precision } = pair.source.reading
    const isPlain = !encoding && precision === undefined && !pair.tolerance
    const wanted = parse && isPlain && (!key.includes(pair) || type.kind === 'integer')
    const field = (side: 'source' | 'target'): Field => {
      const sql = wanted && pair[side].fromServer ? parsedSql(pair[side]) : undefined
      columns[side].push(`${sql ?? pair[side].sql} AS ${side}${at}`)
      return { ...pair[side], sql: `${side}${at}`, postgresText: pair[side].postgresText && !sql }
    }
    return { ...pair, source: field('source'), target: field('target') }
  })
  const relation = (side: 'source' | 'target') =>
    `(SELECT ${columns[side].join(', ')} FROM ${selection[side]})`
  return { ...selection, source: relation('source'), target: relation('target'), pairs }
}
