import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest'
import { CdcError } from '../../../src/model/errors.js'
import { slotHealth } from '../../../src/monitor/checks/slot-health.js'
import { connectionOf, openConnection } from '../../../src/monitor/connections.js'
import { postgresService, postgresUrl } from '../../../src/stack/services/postgres.js'
import { openPostgres } from '../../../src/stores/postgres/catalog.js'
import { certificateIn } from '../../support/certificate.js'
import { startAlone } from '../../support/services.js'
import { testFolder } from '../monitor/runs.js'

const folder = testFolder()
const [sockets, ...folders] = ['sockets', 'own', 'other'].map((name) => join(folder, name))
for (const made of [sockets, ...folders]) mkdirSync(made)
chmodSync(sockets, 0o777)
const [own, other] = await Promise.all(folders.map(certificateIn))

const primary = await startAlone(async (...plan) => {
  const service = await postgresService(...plan)
  return { ...service, command: [...service.command, '-c', `unix_socket_directories=${sockets}`] }
})
const port = primary.address.split(':')[1]
const db = openPostgres(postgresUrl(primary.address, 'postgres-secret', 'postgres'))
afterAll(() => db.close().then(primary.stop))
afterEach(() => vi.unstubAllEnvs())

const [{ bin, data }] = await db.query(
  `SELECT setting AS bin, current_setting('data_directory') AS data FROM pg_config WHERE name = 'BINDIR'`,
)
// The server reads only a key that is its own, so it writes the files itself.
for (const [name, file] of Object.entries({
  'server.crt': own.cert,
  'server.key': own.key,
  'ca.crt': other.cert,
})) {
  await db.query(
    `COPY (SELECT string_to_table($$${readFileSync(file)}$$, E'\\n')) TO PROGRAM 'umask 077; cat > ${name}'`,
  )
}
writeFileSync(
  join(data, 'pg_hba.conf'),
  `local all all scram-sha-256
   host all,replication postgres all scram-sha-256
   hostssl all secure all scram-sha-256
   hostnossl all plain all scram-sha-256
   host all either all scram-sha-256
   hostssl all 127.0.0.1 all cert`,
)
await db.query(`CREATE ROLE "127.0.0.1" LOGIN;
  ${['secure', 'plain', 'either'].map((role) => `CREATE ROLE ${role} LOGIN PASSWORD 'p:w'`).join('; ')}`)
for (const sql of [
  'ALTER SYSTEM SET ssl = on',
  `ALTER SYSTEM SET ssl_ca_file = 'ca.crt'`,
  'SELECT pg_reload_conf()',
])
  await db.query(sql)
await vi.waitUntil(async () => (await db.query('SHOW ssl'))[0].ssl === 'on', 30_000)

const url = (user, rest = '', host = '127.0.0.1') => `postgres://${user}@${host}:${port}/postgres${rest}`
const secure = (rest, host) => url('secure:p%3Aw', rest, host)
const root = (file) => ({ files: { '.postgresql/root.crt': file } })
const clientFiles = { '.postgresql/postgresql.crt': other.cert, '.postgresql/postgresql.key': other.key }
const modes = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full']

const cases = {
  'a plain URL, where only TLS is allowed': [secure(), {}, 'tls'],
  ...Object.fromEntries(
    modes.flatMap((mode) => [
      ...['secure', 'plain', 'either'].map((user) => [
        `${mode} as ${user}`,
        [url(`${user}:p%3Aw`, `?sslmode=${mode}`)],
      ]),
      [`${mode} with the right root`, [secure(`?sslmode=${mode}&sslrootcert=${own.cert}`)]],
      [`${mode} under another name`, [secure(`?sslmode=${mode}&sslrootcert=${own.cert}`, 'localhost')]],
      [`${mode} with a wrong root.crt`, [url('either:p%3Aw', `?sslmode=${mode}`), root(other.cert)]],
      [`PGSSLMODE=${mode}`, [secure(), { env: { PGSSLMODE: mode } }]],
    ]),
  ),
  'root.crt': [secure('?sslmode=verify-full'), root(own.cert), 'tls'],
  PGSSLROOTCERT: [secure('?sslmode=require'), { env: { PGSSLROOTCERT: other.cert } }, 'refused'],
  'an unknown mode': [secure('?sslmode=required'), {}, 'refused'],
  "the system's authorities": [secure('?sslrootcert=system'), {}, 'refused'],
  'those with SSL_CERT_FILE': [secure('?sslrootcert=system'), { env: { SSL_CERT_FILE: own.cert } }, 'tls'],
  'those with a weak mode': [secure('?sslrootcert=system&sslmode=require'), {}, 'refused'],
  'a client certificate': [url('127.0.0.1', `?sslcert=${other.cert}&sslkey=${other.key}`), {}, 'tls'],
  'the usual one': [url('127.0.0.1'), { files: clientFiles }, 'tls'],
  none: [url('127.0.0.1'), {}, 'refused'],
  '.pgpass': [
    url('secure'),
    { texts: { '.pgpass': `# note\r\n*:1:*:*:no\r\n127.0.0.1:${port}:*:secure:p\\:w\r\n` } },
    'tls',
  ],
  'no password': [url('secure'), {}, 'refused'],
  'variables alone': [
    'postgres://',
    {
      env: { PGHOST: '127.0.0.1', PGPORT: port, PGUSER: 'secure', PGPASSWORD: 'p:w', PGDATABASE: 'postgres' },
    },
    'tls',
  ],
  'a service': [
    'service=shop user=secure',
    {
      texts: {
        '.pg_service.conf': `[shop]\nhost=127.0.0.1\nport=${port}\nuser=no\npassword=p:w\ndbname=postgres\n[other]\nport=1`,
      },
    },
    'tls',
  ],
  'a socket': [secure('?sslmode=require', encodeURIComponent(sockets)), {}, 'plain'],
  'a socket as a parameter': [
    `postgresql://secure:p%3Aw@/postgres?host=${sockets}&port=${port}`,
    {},
    'plain',
  ],
  'several hosts': [
    `host=${folder},127.0.0.1 port=${port} user=secure password=p:w dbname=postgres`,
    {},
    'tls',
  ],
  hostaddr: [
    `host=localhost hostaddr=127.0.0.1 port=${port} user=secure password=p:w dbname=postgres`,
    {},
    'tls',
  ],
  'a standby that is wanted': [secure('?target_session_attrs=standby'), {}, 'refused'],
}

const howSql = `SELECT CASE WHEN ssl THEN 'tls' ELSE 'plain' END AS how FROM pg_stat_ssl WHERE pid = pg_backend_pid()`

test.for(Object.entries(cases))(
  'as psql: %s',
  async ([, [address, { env, files, texts } = {}, expected]]) => {
    const home = mkdtempSync(join(folder, 'home'))
    for (const [name, file] of Object.entries(files ?? {})) cpSync(file, join(home, name))
    for (const [name, text] of Object.entries(texts ?? {}))
      writeFileSync(join(home, name), text, { mode: 0o600 })
    for (const [name, value] of Object.entries({ HOME: home, ...env })) vi.stubEnv(name, value)
    const psql = await execa(join(bin, 'psql'), ['-XwAtc', howSql, address], { reject: false })
    const theirs = psql.failed ? 'refused' : psql.stdout
    expect(theirs).toBe(expected ?? theirs)

    const asMonitor = () => openConnection(connectionOf(address).connection, undefined, '.')
    for (const open of [() => openPostgres(address), asMonitor]) {
      const catalog = await open()
      const [{ how }] = await catalog
        .query(howSql)
        .catch((error) => [{ how: error instanceof CdcError && 'refused' }])
      await catalog.close()
      expect(how).toBe(theirs)
    }
  },
)

test.for([
  ['ssl=true', '127.0.0.1', /self.signed/],
  ['ssl=1', '127.0.0.1', /self.signed/],
  [`ssl=true&sslrootcert=${own.cert}`, 'localhost', /does not match/],
  [`ssl=true&sslrootcert=${own.cert}`, '127.0.0.1', /^tls$/],
  ['ssl=true&sslmode=require', '127.0.0.1', /^tls$/],
  ['ssl=no-verify', '127.0.0.1', /^tls$/],
  ['ssl=0', '127.0.0.1', /^plain$/],
])('as node-postgres, unlike psql: %s to %s', async ([parameters, host, expected]) => {
  vi.stubEnv('HOME', mkdtempSync(join(folder, 'home')))
  const catalog = openPostgres(url('either:p%3Aw', `?${parameters}`, host))
  const [{ how }] = await catalog.query(howSql).catch((error) => [{ how: error.message }])
  await catalog.close()
  expect(how).toMatch(expected)
})

describe('slot_health on a standby', async () => {
  await db.query(`SELECT pg_create_logical_replication_slot('orders', 'pgoutput')`)
  const standby = await startAlone(async (...plan) => {
    const service = await postgresService(...plan)
    const from = ['-h', '127.0.0.1', '-p', port, '-U', 'postgres']
    const setup = ['pg_basebackup', ...from, '-D', service.command[2], '-R', '--checkpoint=fast', '--no-sync']
    return { ...service, setup }
  })
  const replica = openPostgres(postgresUrl(standby.address, 'postgres-secret', 'postgres'))
  afterAll(() => replica.close().then(standby.stop))

  test("says that it cannot see the primary's slots", async () => {
    const message = expect.stringContaining('is a standby')
    expect(await slotHealth(replica, {})).toMatchObject({ status: 'skipped', message })
    expect(await slotHealth(replica, { slot: 'orders' })).toMatchObject({ status: 'warn', message })
  })

  test('judges a slot of its own', async () => {
    const made = replica.query(`SELECT pg_create_logical_replication_slot('own', 'pgoutput')`)
    // Such a slot waits for a list of the primary's running transactions.
    const isMade = () => Promise.race([made, db.query('SELECT pg_log_standby_snapshot()').then(() => false)])
    await vi.waitUntil(isMade, 30_000)
    expect(await slotHealth(replica, {})).toMatchObject({ status: 'fail', message: 'nothing reads own' })
  })
})
