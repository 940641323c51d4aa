import { connect, type Socket } from 'node:net'
import type { Connection, ConnectionOptions } from 'mysql2'
import { explainMissing } from '../../clients/optional-peer.js'
import { lastWord, watchQuery, within } from '../../clients/silence.js'
import { readTls } from '../../clients/tls.js'
import { CdcError } from '../../model/errors.js'
import { ConnectionError, connectionLost } from '../faults.js'
import type { MysqlAddress } from './url.js'

export type RawRow = (Buffer | null)[]

/** One read-only transaction. */
export interface MysqlTransaction {
  /** The bytes that the server sent, so that the driver turns nothing into a number or a Date. */
  stream(sql: string): AsyncIterable<RawRow>
  texts(sql: string): Promise<(string | undefined)[][]>
  close(): Promise<void>
}

export interface MysqlPool {
  begin(): Promise<MysqlTransaction>
  close(): Promise<void>
}

/** The socket is our own, as the driver would wait for a silent server to close it. */
interface MysqlConnection {
  driver: Connection
  socket: Socket
  /** Where the server sees us come from. It tells our thread from a later one of that number. Absent behind a proxy. */
  origin?: string
}

const begin = [
  'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ',
  'START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY',
]

const raw = { rowsAsArray: true, typeCast: false }

export function createConnections(address: MysqlAddress): MysqlPool {
  const { deadlines, serverAddress } = address
  // A server may be set to another zone or character set, to cut every result short, or to wait a year for a lock.
  const setUp = `SET NAMES utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615,
    net_write_timeout = 600, lock_wait_timeout = ${Math.ceil(deadlines.lock / 1000)}`
  let idle: MysqlConnection[] = []

  async function open(): Promise<MysqlConnection> {
    const link = await linkTo(address, deadlines.connect)
    const own = `SELECT host FROM information_schema.processlist WHERE id = connection_id() AND id = ${link.driver.threadId}`
    async function prepare() {
      await textsOf(link, setUp)
      link.origin = (
        await textsOf(link, own).catch((error) => (error.fatal ? Promise.reject(error) : []))
      )[0]?.[0]
    }
    await within(deadlines.connect, prepare()).catch((error: unknown) => {
      link.socket.destroy()
      throw error
    })
    return link
  }

  return {
    async begin() {
      const own = idle
      let link = own.pop()
      while (link?.socket.destroyed) link = own.pop()
      link ??= await open().catch((error: unknown) => {
        if (error instanceof CdcError) throw error
        const remedy =
          remedies[(error as { code?: string }).code ?? ''] ??
          'Check the address, and that the server is running'
        throw new ConnectionError(`Cannot connect to ${serverAddress}`, error, remedy)
      })
      return transactionOn(link, address, (used) => (own === idle ? own.push(used) : hangUp(used)))
    },
    async close() {
      for (const link of idle) hangUp(link)
      idle = []
    },
  }
}

const remedies: Record<string, string> = {
  ER_ACCESS_DENIED_ERROR: 'Check the user and the password',
  HANDSHAKE_SSL_ERROR: 'Check the network, sslmode and sslrootcert',
  HANDSHAKE_NO_SSL_SUPPORT: 'Check sslmode',
}

async function linkTo(address: MysqlAddress, timeoutMs: number): Promise<MysqlConnection> {
  const { default: mysql } = await import('mysql2').catch(explainMissing('mysql2', 'MySQL'))
  const { path, host, port, user, password } = address.server
  const { mode, files } = address.tls

  async function attempt(ssl?: ConnectionOptions['ssl']): Promise<MysqlConnection> {
    const socket = path ? connect(path) : connect({ host, port, noDelay: true })
    const settings = {
      host,
      user,
      password,
      ssl,
      charset: 'utf8mb4',
      flags: ['-LOCAL_FILES'],
      connectTimeout: 0,
      // Older drivers always fetch the key, and warn of an option that they do not know.
      ...(address.parameters.allowPublicKeyRetrieval && { allowPublicKeyRetrieval: true }),
    }
    const driver = mysql.createConnection({ ...settings, stream: socket })
    driver.on('error', () => socket.destroy())
    const login = new Promise((resolve, reject) => driver.once('connect', resolve).once('error', reject))
    await within(timeoutMs, login).catch((error: unknown) => {
      socket.destroy()
      throw error
    })
    return { driver, socket }
  }

  if (mode === 'disable' || (path && mode === 'prefer')) return attempt()
  const checks = { rejectUnauthorized: mode.startsWith('verify'), verifyIdentity: mode === 'verify-full' }
  return attempt({ ...(await readTls(files)), ...checks }).catch((error: { code?: string }) => {
    if (mode !== 'prefer' || error.code !== 'HANDSHAKE_NO_SSL_SUPPORT') throw error
    return attempt()
  })
}

/** Says goodbye, and waits for no answer. */
function hangUp({ driver, socket }: MysqlConnection): void {
  if (socket.destroyed) return
  driver.end(() => {})
  socket.unref()
  setTimeout(() => socket.destroy(), lastWord).unref()
}

async function textsOf({ driver }: MysqlConnection, sql: string): Promise<(string | undefined)[][]> {
  const [rows] = await driver.promise().query({ sql, ...raw })
  return Array.isArray(rows) ? (rows as RawRow[]).map((row) => row.map((cell) => cell?.toString())) : []
}

/** Looks at the link's thread over another connection, and ends it if asked to. */
async function isAtWork(
  link: MysqlConnection,
  address: MysqlAddress,
  timeoutMs: number,
  { kill = false } = {},
) {
  const { threadId } = link.driver
  const other = await linkTo(address, timeoutMs)
  async function look() {
    const sql = `SELECT host, command, state FROM information_schema.processlist WHERE id = ${threadId}`
    const [[origin, command, state = ''] = []] = await textsOf(other, sql)
    if (origin !== link.origin) return false
    if (kill) await textsOf(other, `KILL ${threadId}`)
    return command !== 'Sleep' && !/to (client|net)/.test(state)
  }
  return within(timeoutMs, look()).finally(() => hangUp(other))
}

async function transactionOn(
  link: MysqlConnection,
  address: MysqlAddress,
  giveBack: (link: MysqlConnection) => void,
): Promise<MysqlTransaction> {
  const { driver, socket, origin } = link
  const { deadlines, serverAddress } = address
  let isMidResult = false
  let silence: Error | undefined
  let ending: Promise<unknown> | undefined

  /** The server goes on with a query whose client has left, and keeps its locks. */
  function abandon(cause?: Error): void {
    if (origin) ending ??= isAtWork(link, address, lastWord, { kill: true }).catch(() => {})
    socket.destroy(cause)
  }

  const watch = (deadline: number, received = () => socket.bytesRead) =>
    watchQuery({
      received,
      deadline,
      isAtWork: origin ? (timeoutMs) => isAtWork(link, address, timeoutMs) : undefined,
      giveUp(cause) {
        silence = cause
        abandon(cause)
      },
    })

  function explained(error: unknown): unknown {
    const isLost = silence || socket.destroyed || (error as { fatal?: boolean }).fatal
    return isLost ? connectionLost(serverAddress, silence ?? error) : error
  }

  const texts = (sql: string, deadline = deadlines.answer) =>
    textsOf(link, sql)
      .finally(watch(deadline))
      .catch((error: unknown) => Promise.reject(explained(error)))

  async function close(): Promise<void> {
    if (isMidResult) abandon()
    if (!socket.destroyed) await texts('ROLLBACK', deadlines.connect).catch(() => socket.destroy())
    if (!socket.destroyed) giveBack(link)
    await ending
  }

  try {
    for (const sql of begin) await texts(sql, deadlines.connect)
  } catch (error) {
    await close()
    throw error instanceof CdcError ? error : connectionLost(serverAddress, error)
  }
  return {
    texts,
    async *stream(sql) {
      if (socket.destroyed) throw explained(new Error('the server closed the connection'))
      const rows = driver.query({ sql, ...raw }).stream({ highWaterMark: 512 })
      // The driver tells the connection of a lost server, and leaves the stream waiting.
      const fail = (error: Error) => rows.destroy(error)
      driver.once('error', fail)
      // While our reader is busy, the silence is not the server's.
      let isReaderBusy = false
      const stop = watch(deadlines.answer, () => (isReaderBusy ? Number.NaN : socket.bytesRead))
      isMidResult = true
      try {
        for await (const row of rows) {
          isReaderBusy = true
          yield row
          isReaderBusy = false
        }
        isMidResult = false
      } catch (error) {
        throw explained(error)
      } finally {
        stop()
        driver.off('error', fail)
      }
    },
    close,
  }
}
