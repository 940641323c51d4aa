import type { Pool, PoolClient, QueryArrayResult } from 'pg'
import { CdcError, messageOf } from '../../model/errors.js'
import { quoteName } from '../../model/sql.js'
import type { Row, Value } from '../../model/values.js'
import { fromPostgresText, toPostgresText } from './text.js'
import { columnType, learnTypes, type TypeCatalog } from './types.js'
import type { PostgresAddress } from './url.js'

export type Parameters = readonly (Value | Date | undefined)[]
export type TextRow = Record<string, string | null>

export interface TextClient {
  /** Like `query`, but each value is Postgres's own text. */
  queryText(sql: string, params?: Parameters): Promise<TextRow[]>
}

export interface PostgresClient extends TextClient {
  /** Without `params`, `sql` may be several statements; the rows are those of the last one that gives any. */
  query(sql: string, params?: Parameters): Promise<Row[]>
}

export interface Connection extends PostgresClient {
  readonly driver: PoolClient
  /** Gives it back, without any open transaction or changed setting. */
  release(): Promise<void>
}

export interface Connections {
  /** Those of the address. */
  readonly parameters: URLSearchParams
  take(): Promise<Connection>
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

const defaultConnectSeconds = 10
// A comparison holds one for each side, so a small pool could deadlock tests that run side by side.
const mostConnections = 40

export function createConnections({ connectionUrl, schema, address }: PostgresAddress): Connections {
  const searchPath = schema ? [`search_path = ${quoteName(schema)}, public`] : []
  const setUp = [...textSettings, ...searchPath].map((setting) => `SET ${setting}`).join('; ')
  const types: TypeCatalog = new Map()
  const ready = new WeakSet<PoolClient>()
  let pool: Promise<Pool> | undefined

  async function connect(): Promise<PoolClient> {
    pool ??= openPool(connectionUrl)
    const driver = await (await pool).connect()
    if (ready.has(driver)) return driver
    // The query under way reports a lost server too; without a listener, it would end the process.
    driver.on('error', () => {})
    await driver.query(setUp).catch((error) => {
      driver.release(true)
      throw error
    })
    await watchClient(driver)
    ready.add(driver)
    return driver
  }

  return {
    parameters: connectionUrl.searchParams,
    async take() {
      try {
        return wrap(await connect(), types, setUp)
      } catch (error) {
        if ((await pool?.catch(() => undefined)) === undefined) pool = undefined
        throw new CdcError(
          `Cannot connect to ${address}: ${messageOf(error)}. Check the address, and that the server is running.`,
        )
      }
    },
    async close() {
      const closing = pool
      pool = undefined
      await (await closing)?.end()
    },
  }
}

/** Has the server end a query when we are gone, by Ctrl-C or otherwise. Not before Postgres 14, nor on Windows. */
async function watchClient(driver: PoolClient): Promise<void> {
  await driver.query('SET client_connection_check_interval = 250').catch(() => {})
}

async function openPool(connectionUrl: URL): Promise<Pool> {
  const { default: pg } = await import('pg')
  const url = new URL(connectionUrl)
  const parameters = url.searchParams
  // Otherwise the driver takes every `sslmode` for `verify-full`.
  parameters.set('uselibpqcompat', 'true')
  const open = () =>
    new pg.Pool({
      connectionString: url.href,
      connectionTimeoutMillis: 1000 * Number(parameters.get('connect_timeout') ?? defaultConnectSeconds),
      fallback_application_name: 'vitest-cdc',
      max: mostConnections,
      allowExitOnIdle: true,
      types: { getTypeParser: () => String },
    }).on('error', () => {})
  const pool = open()
  if (!['prefer', 'allow'].includes(parameters.get('sslmode') ?? '')) return pool
  // These two modes take a server without TLS, which the driver does not.
  try {
    ;(await pool.connect()).release()
    return pool
  } catch (error) {
    if (!messageOf(error).includes('does not support SSL')) throw error
    parameters.set('sslmode', 'disable')
    return open()
  }
}

function wrap(driver: PoolClient, types: TypeCatalog, setUp: string): Connection {
  let settingsChanged = false
  let failed = false

  async function run(sql: string, params: Parameters = []) {
    const values = params.map((value) => toPostgresText(value))
    const answer = await driver.query({ text: sql, values, rowMode: 'array' }).catch((error) => {
      failed = true
      throw error
    })
    const results: QueryArrayResult<(string | null)[]>[] = [answer].flat()
    settingsChanged ||= results.some(({ command }) => ['SET', 'RESET', 'DISCARD'].includes(command))
    return results.findLast(({ fields }) => fields.length > 0) ?? { fields: [], rows: [] }
  }

  const connection: Connection = {
    driver,
    async queryText(sql, params) {
      const { fields, rows } = await run(sql, params)
      return rows.map((row) => Object.fromEntries(fields.map(({ name }, at) => [name, row[at] ?? null])))
    },
    async query(sql, params) {
      const { fields, rows } = await run(sql, params)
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
    async release() {
      try {
        // After an error the driver answers before it has heard the transaction's state.
        if (failed || driver.getTransactionStatus() !== 'I') await driver.query('ROLLBACK')
        if (failed || settingsChanged) {
          await driver.query(`RESET ALL; RESET ROLE; ${setUp}`)
          await watchClient(driver)
        }
        driver.release()
      } catch {
        driver.release(true)
      }
    },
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
