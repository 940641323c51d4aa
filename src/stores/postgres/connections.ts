import { AsyncLocalStorage } from 'node:async_hooks'
import pLimit from 'p-limit'
import type { ClientConfig, Pool, PoolClient } from 'pg'
import { loginPid } from '../../clients/internals/pg.js'
import { type Deadlines, deadlinesOf } from '../../clients/silence.js'
import { CdcError } from '../../model/errors.js'
import { quoteName } from '../../model/sql.js'
import type { Row, Value } from '../../model/values.js'
import { fromPostgresText, toPostgresText } from '../../values/postgres-text.js'
import { keepFields } from '../faults.js'
import { withDefaults } from './defaults.js'
import { cannotConnect, openPool } from './pool.js'
import { pooledRunner } from './pooled.js'
import { columnType, learnTypes, type TypeCatalog } from './types.js'
import type { Keywords, PostgresAddress } from './url.js'
import { type Wire, wireOf } from './wire.js'

export type Parameters = readonly (Value | Date | undefined)[]
export type TextRow = Record<string, string | null>

export interface TextClient {
  /** Like `query`, but each value is Postgres's own text, a silent server is given up on, and every error is a `CdcError`. */
  queryText(sql: string, params?: Parameters): Promise<TextRow[]>
}

export interface PostgresClient extends TextClient {
  /**
   * Without `params`, `sql` may be several statements; the rows are those of the last one that gives any.
   * An error in the SQL is the driver's own.
   */
  query(sql: string, params?: Parameters): Promise<Row[]>
}

export interface Connection extends PostgresClient {
  readonly driver: PoolClient
  readonly server: PostgresServer
  /** Calls `intercept` once no other query is running, runs `sql`, and calls the function that `intercept` returned. */
  queryIntercepted(sql: string, intercept: () => () => void): Promise<void>
  /** From here on until it is released. */
  forbidWrites(): Promise<void>
  /** Gives it back, without any open transaction or changed setting. */
  release(): Promise<void>
}

/** Where an address has led. */
export interface PostgresServer {
  /** The address's, with libpq's defaults. */
  keywords: Keywords
  login: ClientConfig
  deadlines: Deadlines
  /** What each statement runs under. */
  settings: string[]
  schema?: string
  /** A pooler stands between, so the session is not ours alone. */
  isPooled: boolean
}

export interface Connections {
  take(): Promise<Connection>
  /** While `use` runs, reads of the same database may use this connection, as a pooler may have no other. */
  sharing<T>(connection: Connection, use: () => Promise<T>): Promise<T>
  /** That connection, in its open transaction. It is not the caller's to release. */
  shared(): Connection | undefined
  close(): Promise<void>
}

/** Whatever shapes a value's text, which a server, a database or a role may set otherwise. */
export const textSettings = [
  `client_encoding = 'UTF8'`,
  `TimeZone = 'UTC'`,
  `DateStyle = 'ISO, MDY'`,
  `IntervalStyle = 'iso_8601'`,
  'extra_float_digits = 3',
  `bytea_output = 'hex'`,
  `lc_monetary = 'C'`,
  'standard_conforming_strings = on',
]

/** Has the server end a query when we are gone, by Ctrl-C or otherwise. Not before Postgres 14, nor on Windows. */
const watchClient = 'client_connection_check_interval = 250'

/** With row security off, a policy that would hide rows is an error instead of a smaller table. */
export function beginReading({ deadlines }: PostgresServer, ...settings: string[]): string {
  const locals = ['row_security = off', `lock_timeout = ${deadlines.lock}`, ...settings]
  return ['BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY', ...locals.map((one) => `SET LOCAL ${one}`)].join(
    '; ',
  )
}

/** By the database's address. */
const onOffer = new AsyncLocalStorage<Map<string, Connection>>()

const housekeeping = { waitsFor: 'housekeeping' } as const
const sessionSql = ({ settings }: PostgresServer) => settings.map((setting) => `SET ${setting}`).join('; ')

export function createConnections({
  keywords: given,
  schema,
  address,
  databaseAddress,
}: PostgresAddress): Connections {
  const types: TypeCatalog = new Map()
  const wires = new WeakMap<PoolClient, Wire>()
  let opened: Promise<{ pool: Pool; server: PostgresServer }> | undefined

  let served = Promise.resolve()

  async function open() {
    const keywords = withDefaults(given)
    const deadlines = deadlinesOf(keywords)
    const { pool, login } = await openPool(keywords, deadlines.connect)
    const driver = await pool.connect()
    try {
      const wire = wireOf(driver, { address, login, deadlines })
      // A pooler answers the login itself, with a process number of its own making.
      const [own] = await wire.send('SELECT pg_backend_pid()', housekeeping)
      const isPooled = own?.rows[0]?.[0] !== String(loginPid(driver))
      const watched = await wire.send(`SELECT; SET LOCAL ${watchClient}`, housekeeping).then(
        () => [watchClient],
        (error) => (error instanceof CdcError ? Promise.reject(error) : []),
      )
      const searchPath = schema ? [`search_path = ${quoteName(schema)}, public`] : []
      const settings = [...textSettings, ...searchPath, ...watched]
      driver.release()
      return { pool, server: { keywords, login, deadlines, settings, schema, isPooled } }
    } catch (error) {
      driver.release(true)
      throw error
    }
  }

  async function prepare(driver: PoolClient, server: PostgresServer): Promise<Wire> {
    const wire = wireOf(driver, { address, ...server })
    if (!server.isPooled) {
      const identity =
        'SELECT pid, extract(epoch FROM backend_start) FROM pg_stat_get_activity(pg_backend_pid())'
      const results = await wire.send(`${sessionSql(server)}; ${identity}`, housekeeping).catch((error) => {
        driver.release(true)
        throw error
      })
      const [pid, started] = results.at(-1)?.rows[0] ?? []
      if (pid && started) wire.backend = { pid, started }
    }
    wires.set(driver, wire)
    return wire
  }

  async function take(): Promise<Connection> {
    try {
      opened ??= open().catch((error: unknown) => {
        opened = undefined
        throw error
      })
      const { pool, server } = await opened
      const driver = await pool.connect()
      return lend(driver, wires.get(driver) ?? (await prepare(driver, server)), server, types)
    } catch (error) {
      throw cannotConnect(address, error)
    }
  }

  return {
    take() {
      const taking = take()
      served = Promise.allSettled([served, taking]).then(() => {})
      return taking
    },
    sharing(connection, use) {
      const offered = new Map(onOffer.getStore()).set(databaseAddress, connection)
      return onOffer.run(offered, use).finally(() => offered.clear())
    },
    shared: () => onOffer.getStore()?.get(databaseAddress),
    async close() {
      const closing = opened
      opened = undefined
      // A pool that is ending leaves those who wait for it unanswered.
      await served
      await (await closing?.catch(() => undefined))?.pool.end()
    },
  }
}

function lend(driver: PoolClient, wire: Wire, server: PostgresServer, types: TypeCatalog): Connection {
  const sender = (readOnly: boolean) =>
    server.isPooled ? pooledRunner(wire, { ...server, readOnly }) : wire.send
  let send = sender(false)
  const inTurn = pLimit(1)
  let mayHaveSet = false

  async function run(sql: string, params: Parameters = [], waitsFor: 'user' | 'answer' = 'answer') {
    const values = params.map((value) => toPostgresText(value))
    const results = await send(sql, { values, waitsFor }).catch((error) => {
      mayHaveSet = true
      throw error
    })
    mayHaveSet ||= results.some(({ command }) => ['SET', 'RESET', 'DISCARD'].includes(command))
    return results.findLast(({ fields, rows }) => fields.length + rows.length > 0) ?? { fields: [], rows: [] }
  }
  const refuse = (cause: Error) =>
    Promise.reject(
      cause instanceof CdcError ? cause : keepFields(new CdcError(cause.message, { cause }), cause),
    )

  const connection: Connection = {
    driver,
    server,
    async queryText(sql, params) {
      const { fields, rows } = await inTurn(run, sql, params).catch(refuse)
      return rows.map((row) => Object.fromEntries(fields.map(({ name }, at) => [name, row[at] ?? null])))
    },
    async query(sql, params) {
      const { fields, rows } = await inTurn(run, sql, params, server.keywords.timeout_s ? 'answer' : 'user')
      if (rows.length === 0) return []
      const oids = fields.map((field) => String(field.dataTypeID))
      await learnTypes(connection, types, oids)
      const columns = fields.map(({ name, dataTypeID }) => ({
        name,
        type: columnType(types, String(dataTypeID), -1),
      }))
      return rows.map((row) =>
        Object.fromEntries(
          columns.map(({ name, type }, at) => [name, fromPostgresText(row[at] ?? null, type)]),
        ),
      )
    },
    queryIntercepted: (sql, intercept) =>
      inTurn(async () => {
        const restore = intercept()
        await run(sql).finally(restore)
      }),
    async forbidWrites() {
      send = sender(true)
      // For the session, as the SQL may be several transactions.
      if (!server.isPooled) await connection.queryText('SET default_transaction_read_only = on')
    },
    release: () =>
      inTurn(async () => {
        try {
          // Behind a pooler we have set nothing, and a reset would undo what others have.
          const reset = mayHaveSet && !server.isPooled ? ['RESET ALL', 'RESET ROLE', sessionSql(server)] : []
          const tidy = [...(wire.isIdle() ? [] : ['ROLLBACK']), ...reset]
          if (tidy.length > 0) await wire.send(tidy.join('; '), housekeeping)
          driver.release()
        } catch {
          driver.release(true)
        }
      }),
  }
  return connection
}

export async function withConnection<T>(
  connections: Connections,
  use: (connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = await connections.take()
  try {
    return await use(connection)
  } finally {
    await connection.release()
  }
}

/** Refuses a pooler that is seen to hand out backends by the transaction. One that does so by the session will do. */
export async function assertOwnSession(
  connections: Connections,
  connection: Connection,
  address: string,
): Promise<void> {
  if (!connection.server.isPooled) return
  const backend = async (client: TextClient) =>
    (await client.queryText('SELECT pg_backend_pid() AS pid'))[0]?.pid
  const own = await backend(connection)
  if ((await withConnection(connections, backend)) !== own && (await backend(connection)) === own) return
  throw new CdcError(
    `Recording changes needs a session of its own, and ${address} is a pooler that shares them. ` +
      'Give the address of the server itself.',
  )
}
