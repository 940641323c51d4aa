import type { Pool, PoolConnection } from 'mysql2'
import { readTls } from '../../clients/tls.js'
import { CdcError, messageOf } from '../../model/errors.js'
import { explainMissing } from '../aggregates/optional-peer.js'
import type { MysqlAddress } from './url.js'

export type Cells = (Buffer | null)[]

/** One read-only transaction. */
export interface Transaction {
  /** The bytes that the server sent, so that the driver turns nothing into a number or a Date. */
  stream(sql: string): AsyncIterable<Cells>
  texts(sql: string): Promise<(string | undefined)[][]>
  close(): Promise<void>
}

export interface Connections {
  begin(): Promise<Transaction>
  close(): Promise<void>
}

// A comparison holds one for each side, so a small pool could deadlock tests that run side by side.
const connectionLimit = 40

const begin = [
  // A server may be set to another zone or character set, or to cut every result short.
  `SET NAMES utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615, net_write_timeout = 600`,
  'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ',
  'START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY',
]

export function createConnections(address: MysqlAddress): Connections {
  let pool: Promise<Pool> | undefined
  return {
    async begin() {
      let transaction: Transaction | undefined
      try {
        pool ??= openPool(address).catch((error: unknown) => {
          pool = undefined
          throw error
        })
        transaction = transactionOn(await take(await pool))
        for (const sql of begin) await transaction.texts(sql)
        return transaction
      } catch (error) {
        await transaction?.close()
        if (error instanceof CdcError) throw error
        throw new CdcError(
          `Cannot connect to ${address.serverAddress}: ${messageOf(error)}. Check the address, and that the server is running.`,
        )
      }
    },
    async close() {
      const closing = pool
      pool = undefined
      await (await closing?.catch(() => undefined))?.promise().end()
    },
  }
}

async function openPool({ server, tls: { mode, files } }: MysqlAddress): Promise<Pool> {
  const { default: mysql } = await import('mysql2').catch(explainMissing('mysql2', 'MySQL'))
  const settings = { ...server, connectionLimit, charset: 'utf8mb4', flags: ['-LOCAL_FILES'] }
  if (mode === 'disable') return mysql.createPool(settings)
  const checks = { rejectUnauthorized: mode.startsWith('verify'), verifyIdentity: mode === 'verify-full' }
  const pool = mysql.createPool({ ...settings, ssl: { ...(await readTls(files)), ...checks } })
  try {
    ;(await take(pool)).release()
    return pool
  } catch (error) {
    if (mode !== 'prefer' || (error as { code?: string }).code !== 'HANDSHAKE_NO_SSL_SUPPORT') throw error
    return mysql.createPool(settings)
  }
}

function take(pool: Pool): Promise<PoolConnection> {
  return new Promise((resolve, reject) => {
    pool.getConnection((error, connection) => (error ? reject(error) : resolve(connection)))
  })
}

function transactionOn(connection: PoolConnection): Transaction {
  const options = { rowsAsArray: true, typeCast: false }
  let isMidResult = false

  async function texts(sql: string): Promise<(string | undefined)[][]> {
    const [rows] = await connection.promise().query({ sql, ...options })
    return Array.isArray(rows) ? (rows as Cells[]).map((row) => row.map((cell) => cell?.toString())) : []
  }

  return {
    texts,
    async *stream(sql) {
      const rows = connection.query({ sql, ...options }).stream({ highWaterMark: 512 })
      // The driver tells the connection of a lost server, and leaves the stream waiting.
      const fail = (error: Error) => rows.destroy(error)
      connection.once('error', fail)
      isMidResult = true
      try {
        yield* rows
        isMidResult = false
      } finally {
        connection.off('error', fail)
      }
    },
    async close() {
      if (isMidResult) return connection.destroy()
      await texts('ROLLBACK').then(
        () => connection.release(),
        () => connection.destroy(),
      )
    },
  }
}
