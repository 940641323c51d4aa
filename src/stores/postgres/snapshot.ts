import { diskFull } from '../../clients/scratch.js'
import { CdcError, messageOf } from '../../model/errors.js'
import { quoteName } from '../../model/sql.js'
import type { Row } from '../../model/values.js'
import type { Snapshot } from '../store.js'
import { checksumsOf } from './checksums.js'
import { type Connection, type Connections, textSettings } from './connections.js'
import { copyTable } from './copy.js'
import { describeTable, noSuchTable, ownRowsSql, type TablePlace } from './describe.js'
import { remoteTable } from './remote.js'
import { storageOf } from './slices.js'
import { fromPostgresText } from './text.js'

type SqlTable = TablePlace & { sqlName: string }

// With row security off, a policy that would hide rows is an error instead of a smaller table.
const begin = [
  'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY',
  ...[...textSettings, 'row_security = off'].map((setting) => `SET LOCAL ${setting}`),
].join('; ')

const missingCodes = ['42P01', '3F000']
/** A role with rights to some columns only; a materialized view or foreign table. */
const unlockableCodes = ['42501', '42809']

export async function openSnapshot(connections: Connections, table: SqlTable): Promise<Snapshot> {
  const connection = await connections.take()
  try {
    const version = await beginSnapshot(connection, table)
    const schema = await describeTable(connection, table)
    const storage = await storageOf(connection, table.sqlName)
    const readers = { first: connection, join: (id: string) => joinSnapshot(connections, table, id) }
    const read = { from: await ownRowsSql(connection, table.sqlName), schema, storage, readers }
    const refuse = (error: unknown) => Promise.reject(diskFull(error) ?? unreadable(table, error))
    return {
      schema,
      version,
      representation: 'postgres-text',
      server: {
        uniqueKey: schema.key.length > 0,
        estimatedRows: storage.estimatedRows,
        checksums: storage.canHash ? checksumsOf(read, refuse) : undefined,
      },
      scan: (workspace, request) => copyTable(workspace, read, request).catch(refuse),
      remote: (request) =>
        remoteTable(read, { begin, parameters: connections.parameters }, request).catch(refuse),
      close: connection.release,
    }
  } catch (error) {
    await connection.release()
    throw error
  }
}

/** Undefined when the server has no connection to spare, or a change to the table waits for the first one. */
async function joinSnapshot(connections: Connections, table: SqlTable, id: string) {
  const connection = await connections.take().catch(() => undefined)
  try {
    await connection?.queryText(
      `${begin}; SET TRANSACTION SNAPSHOT ${id}; LOCK TABLE ${table.sqlName} IN ACCESS SHARE MODE NOWAIT`,
    )
    return connection
  } catch {
    await connection?.release()
    return undefined
  }
}

/** Every row, in key order. */
export async function readRows(connection: Connection, table: SqlTable): Promise<Row[]> {
  await beginSnapshot(connection, table)
  const { columns, key } = await describeTable(connection, table)
  const order = key.length > 0 ? `ORDER BY ${key.map(quoteName).join(', ')}` : ''
  const from = await ownRowsSql(connection, table.sqlName)
  const rows = await connection.queryText(`SELECT * FROM ${from} ${order}`).catch((error) => {
    throw unreadable(table, error)
  })
  return rows.map((row) =>
    Object.fromEntries(columns.map(({ name, type }) => [name, fromPostgresText(row[name] ?? null, type)])),
  )
}

async function beginSnapshot(connection: Connection, table: SqlTable): Promise<string> {
  try {
    // The lock comes before the snapshot, to which a table truncated or rewritten later would look empty.
    await connection.queryText(`${begin}; LOCK TABLE ${table.sqlName} IN ACCESS SHARE MODE`)
  } catch (error) {
    const { code = '' } = error as { code?: string }
    if (missingCodes.includes(code)) throw noSuchTable(table)
    if (!unlockableCodes.includes(code)) throw unreadable(table, error)
    await connection.queryText(`ROLLBACK; ${begin}`)
  }
  const [row] = await connection.queryText('SELECT txid_current_snapshot() AS version')
  return String(row?.version)
}

function unreadable(table: SqlTable, error: unknown): CdcError {
  const { code } = error as { code?: string }
  const remedy = code === '42501' ? ' Use a role that may SELECT every row of it.' : ''
  return new CdcError(`Cannot read ${table.address}: ${messageOf(error)}.${remedy}`)
}
