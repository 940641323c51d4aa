import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import getPort from 'get-port'
import { createConnection } from 'mysql2/promise'
import { vi } from 'vitest'
import { ensureInstalled, packageFolder } from '../../src/stack/processes/cache.js'
import { scratchFolder } from './services.js'

export const installing = { progress: console.error, signal: new AbortController().signal }

const spec = 'mysql-server=8.4'
const folder = packageFolder(spec, [spec, process.platform, process.arch])
const template = join(folder, 'template')
const mysqld = join(folder, 'bin/mysqld')
// Small files, as every server starts from a copy of them.
const common = ['--no-defaults', '--user=root', '--innodb-redo-log-capacity=8M', '--innodb-doublewrite=OFF']

async function install() {
  const channel = ['--override-channels', '-c', 'conda-forge']
  await execa('micromamba', ['create', '--yes', '--quiet', '--prefix', folder, ...channel, spec])
  await execa(mysqld, [...common, '--initialize-insecure', `--datadir=${template}`])
}

/** A MySQL server on loopback. `url` lacks the database, and `query` takes several statements. */
export async function startMysql(settings = []) {
  await ensureInstalled({ label: spec, folder, installer: 'conda', install }, installing)
  const home = scratchFolder()
  await execa('cp', ['-R', template, join(home, 'data')])
  const [host, port] = ['127.0.0.1', await getPort({ host: '127.0.0.1' })]
  const server = execa(
    mysqld,
    [
      ...common,
      ...[`--datadir=${home}/data`, `--socket=${home}/socket`, `--bind-address=${host}`, `--port=${port}`],
      ...['--mysqlx=OFF', '--skip-log-bin', '--performance-schema=OFF', '--innodb-flush-log-at-trx-commit=0'],
      ...settings,
    ],
    { reject: false, killSignal: 'SIGKILL' },
  )
  const connect = async () => {
    if (server.exitCode !== null) throw new Error((await server).stderr)
    return createConnection({ host, port, user: 'root', multipleStatements: true }).catch(() => undefined)
  }
  const admin = await vi.waitUntil(connect, { timeout: 60_000, interval: 50 })
  await admin.query(`CREATE USER reader IDENTIFIED BY 'mysql-secret'; GRANT SELECT ON *.* TO reader`)
  return {
    host,
    port,
    url: `mysql://reader:mysql-secret@${host}:${port}`,
    certificateAuthority: join(home, 'data/ca.pem'),
    query: async (sql, values) => (await admin.query(sql, values))[0],
    async stop() {
      admin.destroy()
      server.kill()
      await server
      rmSync(home, { recursive: true, force: true })
    },
  }
}
