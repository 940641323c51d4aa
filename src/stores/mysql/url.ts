import { CdcError } from '../../model/errors.js'

const tlsModes = ['disable', 'prefer', 'require', 'verify-ca', 'verify-full'] as const
/** MySQL's own names for them, in the same order. */
const mysqlModes = ['disabled', 'preferred', 'required', 'verify_ca', 'verify_identity']

export interface MysqlAddress {
  server: { host: string; port: number; user: string; password: string; connectTimeout: number }
  /** The database whose tables are meant. */
  schema: string
  tls: { mode: (typeof tlsModes)[number]; files: { ca?: string; cert?: string; key?: string } }
  /** For messages: no password, no database. */
  serverAddress: string
}

// The URL itself stays out of the message: in a malformed one, any part may be the password.
const malformed =
  'That is not a MySQL address. Write mysql://user:password@host:port/database, ' +
  'with any of / ? # @ % in the password percent-encoded.'

export function parseMysqlUrl(text: string): MysqlAddress {
  try {
    const url = new URL(text.trim())
    const [database, schema = database, ...rest] = url.pathname.split('/').filter(Boolean)
    const passwordSpilled = url.hash !== '' || url.pathname.includes('@') || /^[^=]*@/.test(url.search)
    if (url.protocol !== 'mysql:' || !schema || rest.length > 0 || passwordSpilled) throw new Error()
    return {
      server: {
        host: url.hostname.replace(/^\[|\]$/g, ''),
        port: Number(url.port || 3306),
        user: decodeURIComponent(url.username),
        password: decodeURIComponent(url.password) || (process.env.MYSQL_PWD ?? ''),
        connectTimeout: 1000 * (Number(url.searchParams.get('connect_timeout')) || 10),
      },
      schema: decodeURIComponent(schema),
      tls: tlsOf(url.searchParams),
      serverAddress: `mysql://${url.username && `${url.username}@`}${url.host}`,
    }
  } catch (error) {
    throw error instanceof CdcError ? error : new CdcError(malformed)
  }
}

/** The parameters have libpq's names or MySQL's. */
function tlsOf(parameters: URLSearchParams): MysqlAddress['tls'] {
  const either = (libpq: string, mysql: string) => parameters.get(libpq) ?? parameters.get(mysql)
  const given = {
    ca: either('sslrootcert', 'ssl-ca'),
    cert: either('sslcert', 'ssl-cert'),
    key: either('sslkey', 'ssl-key'),
  }
  const name = either('sslmode', 'ssl-mode')?.toLowerCase() ?? (given.ca ? 'verify-ca' : 'prefer')
  const mode = tlsModes.find((known, at) => known === name || mysqlModes[at] === name)
  if (!mode)
    throw new CdcError(`The MySQL address has an unknown sslmode. Use one of ${tlsModes.join(', ')}.`)
  return { mode, files: Object.fromEntries(Object.entries(given).filter(([, path]) => path)) }
}
