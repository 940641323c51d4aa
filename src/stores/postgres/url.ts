import { isKeywordForm, schemeOf } from '../../clients/address.js'
import { CdcError } from '../../model/errors.js'

/** By libpq's names, such as `host`, `dbname` and `sslmode`. */
export type Keywords = Record<string, string | undefined>

export interface PostgresAddress {
  /** Only those that the address itself gives. They may include the password. */
  keywords: Keywords
  /** Only when the address names one. */
  schema?: string
  /** For messages: no password and no parameters, which may hold one. */
  address: string
  /** `address` without the schema. */
  databaseAddress: string
}

// The address itself stays out of the messages: in a malformed one, any part may be the password.
const malformedUrl =
  'That is not a Postgres address. Write postgres://user:password@host:port/database[/schema], ' +
  'with any of / ? # @ % in the password percent-encoded.'
const malformedKeywords =
  "That is not a Postgres address. Write host=… dbname=… user=… password='…', " +
  'with single quotes around a value that has spaces.'

/** Takes libpq's URL or its keywords, or a JDBC URL. */
export function parsePostgresUrl(text: string): PostgresAddress {
  const hasKeywords = isKeywordForm(text)
  if (!hasKeywords && schemeOf(text) !== 'postgres') throw new CdcError(malformedUrl)
  try {
    const { currentSchema, ...given } = hasKeywords ? fromKeywords(text.trim()) : fromUrl(text.trim())
    const keywords = Object.fromEntries(Object.entries(given).filter(([, value]) => value))
    if (!/^[\d,]*$/.test(keywords.port ?? '')) throw new Error()
    const schema = currentSchema || undefined
    const databaseAddress = shown(keywords)
    const address = schema ? `${databaseAddress}/${encodeURIComponent(schema)}` : databaseAddress
    return { keywords, schema, address, databaseAddress }
  } catch {
    throw new CdcError(hasKeywords ? malformedKeywords : malformedUrl)
  }
}

function shown({ user, hostaddr, host = hostaddr ?? '', port = '', dbname = '' }: Keywords): string {
  const ports = port.split(',')
  const servers = host.split(',').map((name, at) => {
    const own = ports[at] ?? ports[0]
    return `${name.includes(':') ? `[${name}]` : encodeURIComponent(name)}${own ? `:${own}` : ''}`
  })
  return `postgres://${user ? `${encodeURIComponent(user)}@` : ''}${servers}/${encodeURIComponent(dbname)}`
}

function fromKeywords(text: string): Keywords {
  const pairs = [...text.matchAll(/([a-zA-Z_]+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|(?!')((?:[^\s\\]|\\.)*))\s*/gsy)]
  if (pairs.map(([pair]) => pair).join('') !== text) throw new Error()
  const keywords: Keywords = Object.fromEntries(
    pairs.map(([, name, quoted, bare = '']) => [name, (quoted ?? bare).replace(/\\(.)/gs, '$1')]),
  )
  // After an empty value comes the next pair as its value, which may be the password.
  const named = [keywords.host, keywords.hostaddr, keywords.user, keywords.dbname]
  if (named.some((value) => /password\s*=|:\/\//.test(value ?? ''))) throw new Error()
  return keywords
}

// Not `URL`, which takes neither several hosts nor a user without a host.
const urlParts =
  /^(jdbc:)?\w+:\/\/(?:([^:/?#]*)(?::([^/?#]*))?@)?([^/?#@]*)([^?#@]*)(?:\?(?![^=]*@)([^#]*))?$/i
const serverParts = /^(?:\[([^\]]+)\]|([^:\s]*))(?::(\d*))?$/

function fromUrl(text: string): Keywords {
  const [whole, jdbc, user = '', password = '', hosts = '', path = '', query = ''] = urlParts.exec(text) ?? []
  const [dbname = '', schema, ...rest] = path.split('/').filter(Boolean)
  const servers = hosts.split(',').map((server) => serverParts.exec(server))
  if (!whole || rest.length > 0 || servers.includes(null)) throw new Error()
  // To libpq a plus is no space. In a password that matters.
  const literal = jdbc
    ? query
    : query.replace(/(?<=(?:^|&)password=)[^&]*/, (own) => own.replaceAll('+', '%2B'))
  const parameters: Keywords = Object.fromEntries(new URLSearchParams(literal))
  return {
    user: decoded(user),
    password: decoded(password),
    host: servers.map((server) => decoded(server?.[1] ?? server?.[2] ?? '')).join(),
    port: servers.map((server) => server?.[3] ?? '').join(),
    dbname: decoded(dbname),
    ...(jdbc ? fromJdbc(parameters) : withSslmode(parameters)),
    ...(schema && { currentSchema: decoded(schema) }),
  }
}

/** A percent sign that starts no escape stands for itself. */
const decoded = (text: string) => decodeURIComponent(text.replace(/%(?![\da-f]{2})/gi, '%25'))

/** `ssl` means what it does to node-postgres, which verifies the certificate. To libpq, `ssl=true` only encrypts. */
function withSslmode({ ssl, ...parameters }: Keywords): Keywords {
  const weaker: Keywords = { 0: 'disable', false: 'disable', 'no-verify': 'require' }
  return { sslmode: ssl && (Object.hasOwn(weaker, ssl) ? weaker[ssl] : 'verify-full'), ...parameters }
}

function fromJdbc(parameters: Keywords): Keywords {
  const { ssl, sslfactory, currentSchema, connectTimeout, socketTimeout, ApplicationName, ...rest } =
    parameters
  const trusting = sslfactory?.endsWith('.NonValidatingFactory')
  // It is a search path, so SQL's names.
  const [, quoted, bare] = /^\s*(?:"([^"]+)"|([^,\s]+))/.exec(currentSchema ?? '') ?? []
  return {
    ...((ssl === '' || ssl?.toLowerCase() === 'true') && { sslmode: trusting ? 'require' : 'verify-full' }),
    currentSchema: quoted ?? bare?.toLowerCase(),
    connect_timeout: connectTimeout,
    timeout_s: socketTimeout,
    application_name: ApplicationName,
    ...rest,
  }
}
