import { resolve } from 'node:path'
import type { Connection } from '../../config/monitor-options.js'
import { CdcError } from '../../model/errors.js'
import { parseBigqueryUrl } from '../../stores/bigquery/url.js'
import { parseMysqlUrl } from '../../stores/mysql/url.js'
import { openCatalog } from '../../stores/open.js'
import { parsePostgresUrl } from '../../stores/postgres/url.js'
import type { Catalog } from '../../stores/store.js'

/** In seconds. A table's one scan may take as long as all of its checks would one by one. */
const usualTimeouts = { connect: 60, query: 900 }
const tlsFiles = ['sslrootcert', 'sslcert', 'sslkey'] as const

export function timeoutOf(connection: Connection, to: keyof typeof usualTimeouts): number {
  return 1000 * (('timeout_s' in connection && connection.timeout_s) || usualTimeouts[to])
}

/** The tables of `schema` or, without one, of the connection's own. Relative paths start from `root`. */
export function openConnection(
  connection: Connection,
  schema: string | undefined,
  root: string,
): Promise<Catalog> {
  if (connection.type === 'lake') {
    const {
      url,
      endpoint,
      region,
      access_key_id: accessKeyId,
      secret_access_key: secretAccessKey,
    } = connection
    const lake = url.includes('://') ? url.replace(/\/+$/, '') : resolve(root, url)
    const address = schema === undefined || schema === '.' ? lake : `${lake}/${schema}`
    return openCatalog(address, { endpoint, region, accessKeyId, secretAccessKey })
  }
  const encode = encodeURIComponent
  const path = (file?: string) => file && resolve(root, file)
  const query = (parameters: Record<string, string | undefined>) =>
    Object.entries(parameters)
      .flatMap(([name, value]) => (value ? `${name}=${encode(value)}` : []))
      .join('&')
  if (connection.type === 'bigquery') {
    const { project, credentials, location, endpoint } = connection
    return openCatalog(
      `bigquery://${project}/${encode(schema ?? '')}?${query({ credentials: path(credentials), location, endpoint })}`,
    )
  }
  const { type, host, port, database, user, password } = connection
  const isVerified = connection.sslrootcert !== undefined
  const isSocket = host.startsWith('/')
  const parameters = {
    sslmode:
      connection.sslmode ??
      (isVerified ? 'verify-ca' : (type === 'postgres' && process.env.PGSSLMODE) || 'prefer'),
    connect_timeout: String(Math.ceil(timeoutOf(connection, 'connect') / 1000)),
    ...Object.fromEntries(tlsFiles.map((name) => [name, path(connection[name])])),
    ...(isSocket && { host, sslmode: 'disable' }),
  }
  const server = `${isSocket ? 'localhost' : host.includes(':') ? `[${host}]` : host}${port ? `:${port}` : ''}`
  const names = [database, schema].flatMap((name) => (name ? encode(name) : []))
  return openCatalog(
    `${type}://${encode(user)}:${encode(password ?? '')}@${server}/${names.join('/')}?${query(parameters)}`,
  )
}

/** An address as a configuration would hold it. It connects to nothing. */
export function connectionOf(address: string): { connection: Connection; schema: string } {
  const scheme = /^\s*([a-z][\w+.-]*):\/\//i.exec(address)?.[1]?.toLowerCase() ?? 'file'
  if (['s3', 's3a', 'file'].includes(scheme)) {
    return {
      connection: { type: 'lake', url: address.includes('://') ? address : resolve(address) },
      schema: '.',
    }
  }
  if (scheme === 'bigquery') {
    const { dataset, ...settings } = parseBigqueryUrl(address)
    if (!dataset) throw new CdcError('A BigQuery address needs a dataset: bigquery://project/dataset.')
    return { connection: { type: 'bigquery', ...settings }, schema: dataset }
  }
  if (!['mysql', 'postgres', 'postgresql'].includes(scheme)) {
    throw new CdcError(
      `Cannot read ${scheme}:// addresses. Give a folder, or one of postgres://, mysql://, bigquery://, s3://.`,
    )
  }

  const mysql = scheme === 'mysql' ? parseMysqlUrl(address) : undefined
  const schema = mysql?.schema ?? parsePostgresUrl(address).schema ?? 'public'
  const url = new URL(address.trim())
  const database = url.pathname.split('/').find(Boolean)
  if (!url.hostname || !database) throw new CdcError(`A ${scheme}:// address needs a host and a database.`)
  const { mode = url.searchParams.get('sslmode'), files } = mysql?.tls ?? {}
  const paths = files ? [files.ca, files.cert, files.key] : tlsFiles.map((name) => url.searchParams.get(name))
  const connection = {
    type: mysql ? 'mysql' : 'postgres',
    host: decodeURIComponent(url.hostname).replace(/^\[|\]$/g, ''),
    ...(url.port && { port: Number(url.port) }),
    database: decodeURIComponent(database),
    user: decodeURIComponent(url.username),
    ...(url.password && { password: decodeURIComponent(url.password) }),
    ...(mode && mode !== 'prefer' && { sslmode: mode }),
    ...Object.fromEntries(paths.flatMap((file, at) => (file ? [[tlsFiles[at], resolve(file)]] : []))),
  }
  return { connection: connection as Connection, schema }
}
