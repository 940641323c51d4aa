import type { ClientConfig, Pool, PoolClient } from 'pg'
import { clientClass } from '../../clients/internals/pg.js'
import { CdcError, messageOf } from '../../model/errors.js'
import { ConnectionError, codeOf, connectRemedy, loginRemedy } from '../faults.js'
import { loginsOf } from './logins.js'
import type { Keywords } from './url.js'

// A comparison holds one for each side, so a small pool could deadlock tests that run side by side.
const mostConnections = 40

/** For each `target_session_attrs`, the condition that the server must meet. */
const wantedServers: Record<string, string> = {
  primary: 'NOT pg_is_in_recovery()',
  standby: 'pg_is_in_recovery()',
  'read-write': `current_setting('transaction_read_only') = 'off'`,
  'read-only': `current_setting('transaction_read_only') = 'on'`,
}

/** Tries each server and TLS mode in turn, and returns a pool for the first that works. */
export async function openPool(
  keywords: Keywords,
  timeoutMs: number,
): Promise<{ pool: Pool; login: ClientConfig }> {
  const { default: pg } = await import('pg')
  const failures: unknown[] = []
  for (const logins of loginsOf(keywords)) {
    for (const plain of logins) {
      const login = { ...plain, connectionTimeoutMillis: timeoutMs, types: { getTypeParser: () => String } }
      const pool = new pg.Pool({
        ...login,
        max: mostConnections,
        allowExitOnIdle: true,
        Client: await clientClass(),
      })
      pool.on('error', () => {})
      try {
        const driver = await pool.connect()
        await assertWanted(driver, keywords, timeoutMs).finally(() => driver.release())
        return { pool, login }
      } catch (error) {
        failures.push(error)
        await pool.end()
        if (isUnreachable(error)) break
      }
    }
  }
  // "The server does not support SSL" is worth reporting only if no attempt without TLS followed it.
  const causes = failures.filter((error) => !messageOf(error).includes('does not support SSL'))
  const [first = failures[0]] = causes
  const reasons = [...new Set(causes.map(messageOf))]
  throw reasons.length > 1 ? Object.assign(new Error(reasons.join('; ')), { code: codeOf(first) }) : first
}

async function assertWanted(driver: PoolClient, keywords: Keywords, timeoutMs: number): Promise<void> {
  const { target_session_attrs: wanted = 'any' } = keywords
  if (!Object.hasOwn(wantedServers, wanted)) return
  const query = { text: `SELECT WHERE ${wantedServers[wanted]}`, query_timeout: timeoutMs }
  if ((await driver.query(query)).rowCount === 0) throw new Error(`the server is not ${wanted}`)
}

const isTimeout = (error: unknown) => /timeout/i.test(messageOf(error)) && !codeOf(error)

const isUnreachable = (error: unknown) =>
  isTimeout(error) || /^E(CONNREFUSED|NOTFOUND|NOENT|AI_AGAIN|TIMEDOUT|\w+UNREACH)$/.test(codeOf(error))

const remedies: [RegExp, string][] = [
  [/^28P01/, loginRemedy],
  [/^28000/, "Check the user, sslmode and the server's pg_hba.conf"],
  [/^3D000/, "Check the database's name"],
  [/^53300/, 'Run again when the server has a connection to spare'],
  [/CERT|SIGNATURE|SSL/, 'Check sslmode and sslrootcert'],
]

export function cannotConnect(address: string, error: unknown): ConnectionError {
  const [, remedy = connectRemedy] =
    remedies.find(([sign]) => sign.test(`${codeOf(error)} ${messageOf(error)}`)) ?? []
  const own = error instanceof CdcError ? 'See "Addresses" in the documentation of stores' : remedy
  return new ConnectionError(`Cannot connect to ${address}`, error, own)
}
