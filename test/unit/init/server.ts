import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { stepsOf } from '../../../src/config/options.js'
import { packageFolder } from '../../../src/config/package-files.js'
import { queryOnce } from '../../../src/stack/init/databases.js'
import { runInit } from '../../../src/stack/init/run.js'
import { readScripts } from '../../../src/stack/init/scripts.js'
import { defaultDatabase, inDatabase, psqlCommand } from '../../../src/stack/services/postgres.js'
import { scratchFolder, startPostgres } from '../../support/services.js'

/** A folder with these files, in which our dev dependencies are installed. */
export function folderWith(files) {
  const root = scratchFolder()
  onTestFinished(() => rmSync(root, { recursive: true }))
  symlinkSync(join(packageFolder, 'node_modules'), join(root, 'node_modules'))
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), text)
  }
  return root
}

const emptying = `
  SELECT format('DROP DATABASE %I (FORCE)', datname) FROM pg_database WHERE datname !~ '^(postgres|template.)$' \\gexec
  SELECT format('DROP OWNED BY %1$I; DROP ROLE %1$I', rolname) FROM pg_roles WHERE rolname !~ '^(postgres$|pg_)' \\gexec
  CREATE DATABASE ${defaultDatabase}`

/** A lone Postgres, which `init` empties before it runs on a project with these files. */
export async function startServer(serverOptions = {}) {
  const { url, runtime, service, stop } = await startPostgres(undefined, serverOptions)
  const psql = (sql, database) => runtime.exec(service, psqlCommand(service, database), sql)

  async function init(files, options = {}, captured?: string) {
    const emptied = await psql(emptying, 'postgres')
    if (!emptied.succeeded) throw new Error(emptied.output)
    const root = folderWith(typeof files === 'string' ? { 'db/schema.sql': files } : files)
    const all = { init: 'db', ...options }
    const found = await runInit({
      options: all,
      scripts: await readScripts(stepsOf(all.init), root),
      root,
      url: inDatabase(url, defaultDatabase),
      captured,
      psql,
      signal: new AbortController().signal,
    })
    const source = inDatabase(url, found.source)
    const values = async (sql) => (await queryOnce(source, sql)).map((row) => Object.values(row).join(' '))
    const tables = () => values('select relname from pg_stat_user_tables order by 1')
    return { ...found, url: source, values, tables }
  }
  return { url, service, init, stop }
}
