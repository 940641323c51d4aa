import type { Column } from '../../model/schema.js'
import type { Value } from '../../model/values.js'
import type { Marking } from './delete-markers.js'
import { liveSql } from './live.js'
import { allRows, type Output, type SqlSession } from './session.js'

/** Counts are bigints. `min` and `max` have the column's type, and are NULL without rows. */
export type Aggregate = ({ of: 'rows' } | { of: 'nulls' | 'distinct' | 'min' | 'max'; column: Column }) & {
  /** A condition in the store's own SQL. */
  where?: string
}

/** All of them over the live rows, in one scan. */
export async function aggregate(
  session: SqlSession,
  wanted: Aggregate[],
  marking: Marking = {},
): Promise<Value[]> {
  if (wanted.length === 0) return []
  const live = liveSql(session, marking)
  const filters = [...new Set(wanted.map(({ where }) => where))]
  // In the WHERE clause, a condition can use an index or prune partitions.
  const common = filters.length === 1 ? filters[0] : undefined
  const outputs = wanted.map((one) => outputOf(session, common ? { ...one, where: undefined } : one))
  const distinct = [...new Map(outputs.map((output) => [output.sql, output])).values()]

  const isNamed = (name: string) => filters.some((where) => where?.toLowerCase().includes(name.toLowerCase()))
  const reads = [
    ...live.columns,
    ...wanted.flatMap((one) => ('column' in one ? one.column.name : [])),
    ...session.schema.columns.map(({ name }) => name).filter(isNamed),
  ]
  const clauses = `WHERE ${live.sql}${common ? ` AND ${enclosed(common)}` : ''}`
  const [row = []] = await allRows(session, { outputs: distinct, reads, clauses })
  const values = new Map(distinct.map(({ sql }, at) => [sql, row[at]]))
  return outputs.map(({ sql }) => values.get(sql) ?? null)
}

/** The condition may end in a comment. */
const enclosed = (where: string) => `(${where}\n)`

function outputOf({ dialect }: SqlSession, one: Aggregate): Output {
  const type = { kind: 'integer', bits: 64 } as const
  const chosen = (sql: string) => (one.where ? `CASE WHEN ${enclosed(one.where)} THEN ${sql} END` : sql)
  const rows = `count(${one.where ? chosen('1') : '*'})`
  if (one.of === 'rows') return { sql: rows, type }
  const values = chosen(dialect.name(one.column.name))
  if (one.of === 'nulls') return { sql: `${rows} - count(${values})`, type }
  if (one.of === 'distinct') return { sql: `count(DISTINCT ${values})`, type }
  return { sql: `${one.of}(${values})`, type: one.column.type }
}
