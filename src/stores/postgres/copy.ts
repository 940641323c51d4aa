import { parseMoment } from '../../model/moments.js'
import type { ColumnType, TableSchema } from '../../model/schema.js'
import { quoteName, quoteText } from '../../model/sql.js'
import type { Row, Value } from '../../model/values.js'
import type { Workspace } from '../duckdb/workspace.js'
import type { Reading, ScanRequest } from '../store.js'
import type { Connection } from './connections.js'
import { copyToFile } from './copy-out.js'
import { inParallel, type Readers, type Storage, slicesOf } from './slices.js'
import { toPostgresText } from './text.js'

// Each row starts with a field of its own, which keeps a row of one NULL from being a blank line.
const rowMark = 'NULL'
/** DuckDB takes twice as long through buffers of a few rows' length. */
const smallestBuffer = 4 * 2 ** 20

/** A table as one snapshot reads it. */
export interface ReadTable {
  sqlName: string
  schema: TableSchema
  storage: Storage
  readers: Readers
}

interface Copied {
  files: string[]
  rows: number
  /** A number of bytes that no row exceeds, which DuckDB must be told beforehand. */
  longestRow: number
  /** Within a value. DuckDB's threads guess where rows start, and can take such a line for one. */
  hasLineEnds: boolean
}

/** Streams the rows to CSV files, and returns a view that gives each value as Postgres's text. */
export async function copyInto(
  workspace: Workspace,
  table: ReadTable,
  request: ScanRequest,
): Promise<string> {
  const { columns, keys, connections = 1 } = request
  const conditions = keys ? [keyCondition(table.schema, keys)] : slicesOf(table.storage, connections)
  const queries = conditions.map((condition) => `FROM ${table.sqlName} WHERE ${condition}`)
  const copied = await copyRows(
    workspace,
    table.readers,
    { selected: columns.map(quoteName), queries },
    request,
  )
  return copyView(workspace, copied, columns)
}

interface Copy {
  selected: string[]
  /** Each is what follows the `selected` list, whose first item is the second column. */
  queries: string[]
  before?: string
  /** How many of the table's rows a query's file stands for. Default: its own. */
  standsFor?(file: string): Promise<number>
}

export async function copyRows(
  workspace: Workspace,
  readers: Readers,
  { selected, queries, before, standsFor }: Copy,
  { connections = 1, onRows }: Reading,
): Promise<Copied> {
  const all: Copied = { files: [], rows: 0, longestRow: 0, hasLineEnds: false }
  const jobs = queries.map((query) => async (connection: Connection) => {
    const file = workspace.file()
    all.files.push(file)
    if (before) await connection.queryText(before)
    const select = `SELECT ${[rowMark, ...selected].join(', ')} ${query}`
    const { rows, longestRow, hasLineEnds } = await copyToFile(connection, select, file)
    all.hasLineEnds ||= hasLineEnds
    all.rows += rows
    all.longestRow = Math.max(all.longestRow, longestRow)
    onRows?.((await standsFor?.(file)) ?? rows)
  })
  await inParallel(readers, connections, jobs)
  return all
}

/** A query for what was copied, with these names for its columns. */
export function copiedSql({ files, longestRow, hasLineEnds }: Copied, columns: string[]): string {
  const fields = ['mark', ...columns.map((_, at) => `c${at}`)].map((name) => `${name}: 'VARCHAR'`)
  const names = columns.map((name, at) => `c${at} AS ${quoteName(name)}`)
  const lineSize = Math.max(longestRow + 2, 2 ** 16)
  return `SELECT ${names.join(', ') || 'mark'} FROM read_csv([${files.map(quoteText)}],
    columns = {${fields.join(', ')}}, auto_detect = false, header = false, hive_partitioning = false,
    delim = ',', quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false,
    parallel = ${!hasLineEnds}, max_line_size = ${lineSize}, buffer_size = ${Math.max(4 * lineSize, smallestBuffer)})`
}

export async function copyView(workspace: Workspace, copied: Copied, columns: string[]): Promise<string> {
  const relation = workspace.name()
  await workspace.connection.run(`CREATE VIEW ${relation} AS ${copiedSql(copied, columns)}`)
  workspace.rowCounts.set(relation, copied.rows)
  return relation
}

/** A list for each column lets more rows through than the keys, as a hint may, and can use an index. */
export function keyCondition({ columns }: TableSchema, keys: Row[]): string {
  if (keys.length === 0) return 'false'
  const conditions = columns.flatMap(({ name, type }) => {
    const values = keys.map((key) => key[name] ?? null)
    if (!values.every((value) => canLookUp(type, value))) return []
    const list = quoteText(String(toPostgresText(values)))
    return [`${quoteName(name)} = ANY (${list}${type.kind === 'integer' ? '::bigint[]' : ''})`]
  })
  return conditions.join(' AND ') || 'true'
}

/** The keys may be another store's, so only values that surely mean the same here narrow the scan. */
function canLookUp(type: ColumnType, value: Value): boolean {
  switch (type.kind) {
    case 'integer':
      return typeof value === 'bigint' ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value)
    case 'uuid':
      return typeof value === 'string' && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value)
    case 'text':
      return typeof value === 'string' && !value.includes('\0')
    case 'decimal':
      return typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value)
    case 'date':
    case 'timestamp':
      return (
        typeof value === 'string' &&
        /^[1-9]\d{3}-[\d-]{5}(T[\d:.]+Z?)?$/.test(value) &&
        parseMoment(value) !== undefined
      )
    case 'binary':
      return value instanceof Uint8Array
    default:
      return false
  }
}
