import { createWriteStream } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { parseMoment } from '../../model/moments.js'
import type { ColumnType, TableSchema } from '../../model/schema.js'
import { quoteName, quoteText } from '../../model/sql.js'
import type { Row, Value } from '../../model/values.js'
import type { Workspace } from '../duckdb/workspace.js'
import type { ScanRequest } from '../store.js'
import type { Connection } from './connections.js'
import { toPostgresText } from './text.js'

// Each row starts with a field of its own. It shows where rows start, though values hold line ends,
// and keeps a row of one NULL from being a blank line.
const rowMark = '\x01'
const rowStart = Buffer.from(`\n${rowMark},`)

/** Streams the rows to a CSV file, and returns a view that gives each value as Postgres's text. */
export async function copyInto(
  workspace: Workspace,
  connection: Connection,
  table: { sqlName: string; schema: TableSchema },
  { columns, keys }: ScanRequest,
): Promise<string> {
  const file = workspace.file()
  const selected = [quoteText(rowMark), ...columns.map(quoteName)].join(', ')
  const condition = keys ? keyCondition(table.schema, keys) : 'true'
  const longestRow = await copyToFile(
    connection,
    `SELECT ${selected} FROM ${table.sqlName} WHERE ${condition}`,
    file,
  )

  const fields = ['mark', ...columns.map((_, at) => `c${at}`)].map((name) => `${name}: 'VARCHAR'`)
  const names = columns.map((name, at) => `c${at} AS ${quoteName(name)}`)
  const lineSize = Math.max(longestRow, 2 ** 16)
  const relation = workspace.name()
  await workspace.connection.run(`
    CREATE VIEW ${relation} AS SELECT ${names.join(', ') || 'mark'} FROM read_csv(${quoteText(file)},
      columns = {${fields.join(', ')}}, auto_detect = false, header = false, hive_partitioning = false,
      delim = ',', quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false,
      max_line_size = ${lineSize}, buffer_size = ${4 * lineSize})`)
  return relation
}

/** Returns a number of bytes that no row exceeds, which DuckDB must be told beforehand. */
async function copyToFile({ driver }: Connection, select: string, file: string): Promise<number> {
  const { to } = await import('pg-copy-streams')
  let longest = 0
  let sinceRowStart = 0
  async function* measure(chunks: AsyncIterable<Buffer>) {
    for await (const chunk of chunks) {
      sinceRowStart += chunk.length
      longest = Math.max(longest, sinceRowStart)
      if (chunk.includes(rowStart)) sinceRowStart = chunk.length
      yield chunk
    }
  }
  try {
    await pipeline(
      driver.query(to(`COPY (${select}) TO STDOUT (FORMAT csv)`)),
      measure,
      createWriteStream(file),
    )
    return longest + rowStart.length
  } catch (error) {
    // A COPY that nobody reads any more would block the connection for ever.
    await driver.end()
    throw error
  }
}

/** A list for each column lets more rows through than the keys, as a hint may, and can use an index. */
function keyCondition({ columns }: TableSchema, keys: Row[]): string {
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
