// What libpq adds to an address: a service's settings, the PG* variables, and the password file.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { homedir, userInfo } from 'node:os'
import { join } from 'node:path'
import { CdcError } from '../../model/errors.js'
import type { Keywords } from './url.js'

const variables = {
  ...Object.fromEntries(
    [
      ...['host', 'hostaddr', 'port', 'user', 'password', 'passfile', 'options', 'connect_timeout'],
      ...['sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'sslcrl', 'sslnegotiation'],
    ].map((name) => [name, `PG${name.toUpperCase()}`]),
  ),
  dbname: 'PGDATABASE',
  application_name: 'PGAPPNAME',
  channel_binding: 'PGCHANNELBINDING',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
}

export function withDefaults(given: Keywords): Keywords {
  // Under libpq these two can lead to another server than the one that the address names. Here they cannot.
  const ignored = given.host || given.hostaddr ? { PGSERVICE: undefined, PGHOSTADDR: undefined } : {}
  const env: NodeJS.ProcessEnv = { ...process.env, ...ignored }
  const environment = Object.entries(variables).map(([name, variable]) => [name, env[variable]])
  const service = given.service ?? env.PGSERVICE
  const keywords: Keywords = {
    ...Object.fromEntries(environment.filter(([, value]) => value)),
    ...(service && serviceNamed(service)),
    ...given,
  }
  const { user = process.env.USER || userInfo().username, dbname = user } = keywords
  return { ...keywords, user, dbname, service }
}

const linesOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8').split(/\r?\n/) : [])

function serviceNamed(name: string): Keywords {
  const { PGSERVICEFILE, PGSYSCONFDIR = '/etc/postgresql-common' } = process.env
  const files = [PGSERVICEFILE || join(homedir(), '.pg_service.conf'), join(PGSYSCONFDIR, 'pg_service.conf')]
  const lines = files.flatMap(linesOf).map((line) => line.trim())
  const start = lines.indexOf(`[${name}]`)
  if (start < 0) throw new CdcError(`there is no service ${name} in ${files.join(' or ')}`)
  const end = lines.findIndex((line, at) => at > start && line.startsWith('['))
  const pairs = lines.slice(start + 1, end < 0 ? undefined : end).map((line) => /^(\w+)=(.*)/.exec(line))
  return Object.fromEntries(pairs.flatMap((pair) => (pair ? [pair.slice(1)] : [])))
}

/** Where builds of libpq look for a server when no host is given. */
export const socketFolders = ['/var/run/postgresql', '/tmp']

/** From the address, or else the first line of the password file that fits. `keywords` names one server. */
export function passwordOf({ password, passfile, host = '', port, dbname, user }: Keywords): string {
  if (password) return password
  const file = passfile ?? join(homedir(), '.pgpass')
  if (existsSync(file) && statSync(file).mode & 0o077 && process.platform !== 'win32') {
    throw new CdcError(`it asks for a password, and others may read ${file}. Run chmod 600 on that file`)
  }
  const wanted = [socketFolders.includes(host) ? 'localhost' : host, port, dbname, user]
  const plain = (field = '') => field.replace(/\\(.)/g, '$1')
  const entry = linesOf(file)
    .map((line) => [...line.matchAll(/(?:^|:)((?:[^:\\]|\\.?)*)/g)].map(([, field]) => field))
    .find((fields) => fields[4] && wanted.every((own, at) => fields[at] === '*' || plain(fields[at]) === own))
  if (entry) return plain(entry[4])
  throw new CdcError(`it asks for a password, and there is none in the address, PGPASSWORD or ${file}`)
}
