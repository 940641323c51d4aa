import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { type ConnectionOptions, checkServerIdentity, type PeerCertificate } from 'node:tls'
import type { ClientConfig } from 'pg'
import { CdcError } from '../../model/errors.js'
import { passwordOf, socketFolders } from './defaults.js'
import type { Keywords } from './url.js'

/** For each `sslmode`, whether each attempt uses TLS. `no-verify` is node-postgres's own. */
const attempts: Record<string, boolean[]> = {
  disable: [false],
  allow: [false, true],
  prefer: [true, false],
  require: [true],
  'verify-ca': [true],
  'verify-full': [true],
  'no-verify': [true],
}

/** Settings that node-postgres takes in an address, and sends with the login. */
const startupSettings = ['statement_timeout', 'lock_timeout', 'idle_in_transaction_session_timeout']

/** The ways to log in that libpq would try, in its order: a list for each server. */
export function loginsOf(keywords: Keywords): ClientConfig[][] {
  const { user, dbname, options, application_name, sslrootcert, sslnegotiation, channel_binding } = keywords
  const mode = sslmodeOf(keywords)
  if (!Object.hasOwn(attempts, mode)) {
    throw new CdcError('its sslmode is none of disable, allow, prefer, require, verify-ca and verify-full')
  }
  if (sslrootcert === 'system' && mode !== 'verify-full') {
    throw new CdcError('sslrootcert=system needs sslmode=verify-full, as anyone can get a public certificate')
  }
  return serversOf(keywords).map(({ host, address, port }) =>
    (address.startsWith('/') ? [false] : (attempts[mode] ?? [])).map((secure) => ({
      ...Object.fromEntries(startupSettings.map((name) => [name, keywords[name]])),
      ...{ user, database: dbname, options, application_name, host: address, port: Number(port) },
      ...(secure && { sslnegotiation: sslnegotiation as ClientConfig['sslnegotiation'] }),
      fallback_application_name: 'vitest-cdc',
      password: () => passwordOf({ ...keywords, host, port }),
      ssl: secure && tlsOf(keywords, mode, host),
      enableChannelBinding: channel_binding === 'require',
    })),
  )
}

export function sslmodeOf({ sslmode, sslrootcert, sslnegotiation }: Keywords): string {
  if (sslmode) return sslmode
  return sslrootcert === 'system' ? 'verify-full' : sslnegotiation === 'direct' ? 'require' : 'prefer'
}

function serversOf({ host, hostaddr, port = '' }: Keywords) {
  const ports = port.split(',')
  const portAt = (at: number) => (ports[at] ?? ports[0]) || '5432'
  const sockets = socketFolders.filter((folder) => existsSync(join(folder, `.s.PGSQL.${portAt(0)}`)))
  const hosts = (host ?? hostaddr)?.split(',') ?? [...sockets, 'localhost']
  return hosts.map((name, at) => ({
    host: name,
    address: hostaddr?.split(',')[at] || name,
    port: portAt(at),
  }))
}

const usualFiles = {
  sslrootcert: 'root.crt',
  sslcrl: 'root.crl',
  sslcert: 'postgresql.crt',
  sslkey: 'postgresql.key',
}

/** The file that is given, or else libpq's usual one, if it exists. */
export function tlsFile(keywords: Keywords, name: keyof typeof usualFiles): string | undefined {
  const given = keywords[name] === 'system' ? (process.env.SSL_CERT_FILE ?? '') : keywords[name]
  const file = given ?? join(homedir(), '.postgresql', usualFiles[name])
  return existsSync(file) ? file : undefined
}

function tlsOf(keywords: Keywords, mode: string, host: string): ConnectionOptions {
  const [ca, crl, cert, key] = (['sslrootcert', 'sslcrl', 'sslcert', 'sslkey'] as const).map((name) => {
    const file = tlsFile(keywords, name)
    return file && readFileSync(file)
  })
  const { sslrootcert = 'system', sslpassword: passphrase } = keywords
  // With none named, Node's own authorities serve for verify-full. Under verify-ca they would accept any public certificate.
  if (!ca && (mode === 'verify-ca' || (mode === 'verify-full' && sslrootcert !== 'system'))) {
    const file = keywords.sslrootcert ?? '~/.postgresql/root.crt'
    throw new CdcError(
      `sslmode=${mode} needs a root certificate, and ${file} does not exist. Set sslrootcert`,
    )
  }
  if (cert && !key) throw new CdcError('there is a client certificate, but not its key. Set sslkey')
  return {
    ...{ ca, crl },
    ...(cert && { cert, key, passphrase }),
    rejectUnauthorized: mode === 'verify-full' || (Boolean(ca) && mode !== 'no-verify'),
    checkServerIdentity: (_, peer) => (mode === 'verify-full' ? misnamed(host, peer) : undefined),
  }
}

function misnamed(host: string, peer: PeerCertificate): Error | undefined {
  // Unlike Node, libpq finds an IP address in the common name too.
  const isCommonName = /^[\d.]+$|:/.test(host) && peer.subject?.CN === host
  return isCommonName && !peer.subjectaltname?.includes('IP Address:')
    ? undefined
    : checkServerIdentity(host, peer)
}
