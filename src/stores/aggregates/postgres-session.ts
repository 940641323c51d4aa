import { CdcError, messageOf } from '../../model/errors.js'
import { quoteName, quoteText } from '../../model/sql.js'
import type { PostgresClient, PostgresTable } from '../postgres/catalog.js'
import { describeTable, ownRowsSql } from '../postgres/describe.js'
import {
  type Dialect,
  isNumeral,
  type Select,
  type Session,
  type SessionOptions,
  selectList,
} from './session.js'
import { sessionOf, type Texts } from './text-table.js'

const dialect: Dialect = {
  name: quoteName,
  asText: (sql) => `CAST(${sql} AS text)`,
  hash: (sqls) => `hashtextextended(CAST(ROW(${sqls.join(', ')}) AS text), 0)`,
  literal: (text, { type }) => (type.kind === 'integer' && isNumeral(text, type) ? text : quoteText(text)),
}

const rowsPerFetch = 2000

export function withPostgresSession<T>(
  table: PostgresTable,
  options: SessionOptions,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  // With row security off, a policy that would hide rows is an error instead of a smaller table.
  const begin = [
    'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY',
    'SET LOCAL row_security = off',
    ...(options.timeoutMs ? [`SET LOCAL statement_timeout = ${Math.ceil(options.timeoutMs)}`] : []),
  ]
  return table.catalog.withClient(async (client) => {
    await client.queryText(begin.join('; '))
    const schema = options.schema ?? (await describeTable(client, table))
    const from = await ownRowsSql(client, table.sqlName)
    return use(sessionOf({ schema, dialect, texts: (query) => texts(client, { ...table, from }, query) }))
  })
}

async function* texts(
  client: PostgresClient,
  table: { address: string; from: string },
  query: Select,
): AsyncIterable<Texts> {
  const run = async (sql: string): Promise<Texts[]> => {
    const rows = await client.queryText(sql).catch((error: unknown) => {
      throw new CdcError(`Cannot read ${table.address}: ${messageOf(error)}.`)
    })
    return rows.map(Object.values)
  }
  const sql = `SELECT ${selectList(query.outputs.map(({ sql }) => sql))} FROM ${table.from} ${query.clauses}`
  // A cursor would keep the server from scanning in parallel.
  if (!query.unbounded) return yield* await run(sql)
  await run(`CLOSE ALL; DECLARE rows NO SCROLL CURSOR FOR ${sql}`)
  for (let fetched = rowsPerFetch; fetched === rowsPerFetch; ) {
    const rows = await run(`FETCH ${rowsPerFetch} FROM rows`)
    fetched = rows.length
    yield* rows
  }
}
