import { CdcError } from '../../model/errors.js'

export interface PostgresAddress {
  /** For the driver, so with the password and without the schema. */
  connectionUrl: URL
  /** Only when the URL names one. */
  schema?: string
  /** For messages: no password and no parameters, which may hold one. */
  address: string
  /** `address` without the schema. */
  databaseAddress: string
}

// The URL itself stays out of the message: in a malformed one, any part may be the password.
const malformed =
  'That is not a Postgres address. Write postgres://user:password@host:port/database[/schema], ' +
  'with any of / ? # @ % in the password percent-encoded.'

export function parsePostgresUrl(text: string): PostgresAddress {
  try {
    const url = new URL(text.trim())
    const [database = '', schema, ...rest] = url.pathname.split('/').filter(Boolean)
    const passwordSpilled = url.hash !== '' || url.pathname.includes('@') || /^[^=]*@/.test(url.search)
    if (!/^postgres(ql)?:$/.test(url.protocol) || rest.length > 0 || passwordSpilled) throw new Error()
    const user = url.username && `${url.username}@`
    const databaseAddress = `postgres://${user}${url.host}/${database}`
    const address = schema ? `${databaseAddress}/${schema}` : databaseAddress
    url.pathname = `/${database}`
    return { connectionUrl: url, schema: schema && decodeURIComponent(schema), address, databaseAddress }
  } catch {
    throw new CdcError(malformed)
  }
}
