import type { Workspace } from '../../clients/duckdb/workspace.js'
import { CdcError } from '../../model/errors.js'
import type { Column, TableSchema } from '../../model/schema.js'
import { quoteName, quoteText } from '../../model/sql.js'
import type { ReadOptions, ScanRequest } from '../store.js'
import { rowWriter, sharedOut, sumOfFirst } from './binary-rows.js'
import type { Connection } from './connections.js'
import { copyOut } from './copy-out.js'
import { keyCondition } from './key-condition.js'
import { inParallel, type Readers, type Storage, slicesOf } from './slices.js'
import { asText, asTyped, type Transit } from './transit.js'

/** A table as one snapshot reads it. */
export interface ReadTable {
  /** What follows FROM. */
  from: string
  schema: TableSchema
  storage: Storage
  readers: Readers
}

export interface Queries {
  /** Each is what follows the list of columns. */
  queries: string[]
  before?: string
}

interface CopyRequest extends Queries {
  fields: Transit[]
  /** Into how many parts the rows are shared out, and by how many of their first fields. */
  parts?: { count: number; fields: number }
  /** The first field says how many of the table's rows each row stands for. */
  isSummary?: boolean
}

/** `Snapshot.scan`. */
export function copyTable(workspace: Workspace, table: ReadTable, request: ScanRequest): Promise<string> {
  const { keys, connections = 1 } = request
  const conditions = keys ? [keyCondition(table.schema, keys)] : slicesOf(table.storage, connections)
  const queries = conditions.map((condition) => `FROM ${table.from} WHERE ${condition}`)
  return copyInto(workspace, table, request, { queries })
}

/** Streams the queries' rows to files, and returns a view of them. */
export async function copyInto(
  workspace: Workspace,
  table: ReadTable,
  request: ScanRequest,
  queries: Queries,
): Promise<string> {
  const { columns, typed = [], parts = { count: 1, by: [] } } = request
  const transits = columns.map((name) => {
    const column = columnNamed(table, name)
    return (typed.includes(name) && asTyped(column)) || asText(column)
  })
  // An integer's width must not decide its part.
  const keys = parts.by.map((name): Transit => {
    const column = columnNamed(table, name)
    return column.type.kind === 'integer'
      ? { sql: `${quoteName(name)}::int8`, physical: 'int8' }
      : asText(column)
  })
  const fields = [...keys, ...transits.filter(({ sql }) => !keys.some((key) => key.sql === sql))]
  const arrived = ({ sql }: Transit) => `c${fields.findIndex((field) => field.sql === sql)}`
  const copy = { ...queries, fields, parts: { count: parts.count, fields: keys.length } }
  const { files, rows } = await copyRows(workspace, table.readers, copy, request)

  const unfit = transits.map((transit) => transit.unfit?.(arrived(transit)))
  const misfits = await whichHold(workspace, readSql(files.flat()), unfit)
  if (misfits.includes(true)) {
    const fitting = typed.filter((name) => !misfits[columns.indexOf(name)])
    return copyInto(workspace, table, { ...request, typed: fitting }, queries)
  }

  const values = transits.map(
    (transit, at) =>
      `${transit.value?.(arrived(transit)) ?? arrived(transit)} AS ${quoteName(columns[at] ?? '')}`,
  )
  const select = (from: string[]) => `(SELECT ${values.join(', ') || 'c0'} FROM ${readSql(from)})`
  const relation = workspace.name()
  await workspace.connection.run(`CREATE VIEW ${relation} AS ${select(files.flat())}`)
  workspace.scanned.set(relation, {
    rows,
    typed: columns.filter((_, at) => transits[at]?.physical !== 'text'),
    parts: files.map(select),
  })
  return relation
}

export function columnNamed({ schema }: ReadTable, name: string): Column {
  const column = schema.columns.find((candidate) => candidate.name === name)
  if (column) return column
  throw new CdcError(`it has no column '${name}'`)
}

/** For each condition, whether any row meets it. */
async function whichHold(
  { connection }: Workspace,
  relation: string,
  conditions: (string | undefined)[],
): Promise<boolean[]> {
  if (!conditions.some(Boolean)) return []
  const tests = conditions.map((condition) => (condition ? `bool_or(${condition})` : 'false'))
  const [row = []] = (await connection.runAndReadAll(`SELECT ${tests} FROM ${relation}`)).getRows()
  return row.map(Boolean)
}

/** A relation whose columns are `c0`, `c1` and so on. */
export const readSql = (files: string[]) =>
  `read_parquet([${files.map(quoteText)}], hive_partitioning = false)`

/** Returns each part's files. */
export async function copyRows(
  workspace: Workspace,
  readers: Readers,
  { fields, queries, before, parts = { count: 1, fields: 0 }, isSummary }: CopyRequest,
  { connections = 1, onRows }: ReadOptions,
): Promise<{ files: string[][]; rows: number }> {
  // Parquet has no rows without a column.
  const sent: Transit[] = fields.length > 0 ? fields : [{ sql: '0', physical: 'int4' }]
  const types = sent.map(({ physical }) => physical)
  const files = Array.from({ length: parts.count }, (): string[] => [])
  const writers = new Map<Connection, ReturnType<typeof rowWriter>[]>()
  function addWriter(ofPart: string[]) {
    const file = workspace.file()
    ofPart.push(file)
    return rowWriter(file, types)
  }
  let rows = 0

  const jobs = queries.map((query) => async (connection: Connection) => {
    if (before) await connection.queryText(before)
    const own = writers.get(connection) ?? files.map(addWriter)
    writers.set(connection, own)
    await copyOut(connection, `SELECT ${sent.map(({ sql }) => sql).join(', ')} ${query}`, (batch) => {
      for (const [part, starts] of sharedOut(batch, parts.fields, parts.count).entries())
        own[part]?.add({ ...batch, starts })
      rows += batch.starts.length
      onRows?.(isSummary ? sumOfFirst(batch) : batch.starts.length)
    })
  })
  await inParallel(readers, connections, jobs)
  for (const writer of [...writers.values()].flat()) writer.end()
  return { files, rows }
}
