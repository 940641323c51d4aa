// The user's SQL through the whole stack, on the oldest and the newest Postgres, and the installs that it needs.
import { existsSync, readdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, onTestFinished, test } from 'vitest'
import which from 'which'
import { packageFolder, pinnedVersions } from '../../src/config/package-files.js'
import { createProject, node } from '../support/project.js'
import { dumpsOf, expectRestored, ways } from '../unit/init/dumps.js'
import { folderWith, startServer } from '../unit/init/server.js'

async function serverFor(options) {
  const server = await startServer(options)
  onTestFinished(server.stop)
  return server
}

test.for([
  ['14', '14'],
  ['14', '18'],
  ['18', '18'],
  ['18', '14'],
])('dumps of Postgres %s are restored on %s', async ([from, to]) => {
  const dumps = await dumpsOf(await serverFor({ versions: { postgres: from } }), from)
  const server = await serverFor({ versions: { postgres: to } })
  // A server's roles have had more options since 16.
  const portable = ways.filter(([program]) => from <= to || program === 'pg_dump')
  for (const way of portable) await expectRestored(server, way, dumps.get(way))
})

test('`postgres.bin` brings an extension that the stack does not install', async () => {
  const own = join(folderWith({}), 'postgres')
  const channel = ['--override-channels', '-c', 'conda-forge']
  await execa('micromamba', [
    'create',
    '--yes',
    '--prefix',
    own,
    ...channel,
    `postgresql=${pinnedVersions.postgres}`,
  ])
  writeFileSync(join(own, 'share/extension/answer.control'), "default_version = '1'")
  writeFileSync(join(own, 'share/extension/answer--1.sql'), 'create function answer() returns int return 42;')
  const settings = { shared_preload_libraries: 'pg_stat_statements' }
  const server = await serverFor({ postgres: { bin: join(own, 'bin'), settings } })
  const { values } = await server.init('create extension answer; create extension pg_stat_statements;')
  expect(await values('select answer() from pg_stat_statements limit 1')).toEqual(['42'])
})

test('without mvn on PATH, Maven comes from conda-forge', async () => {
  const [path, cache, home] = [folderWith({}), folderWith({}), folderWith({})]
  symlinkSync(which.sync('micromamba'), join(path, 'micromamba'))
  for (const name of readdirSync('/usr/bin').filter((name) => !/^(mvn|java|micromamba)/.test(name))) {
    if (existsSync(`/usr/bin/${name}`)) symlinkSync(realpathSync(`/usr/bin/${name}`), join(path, name))
  }
  const script = `
    import { ensureInstalled } from '${packageFolder}/dist/stack/processes/cache.js'
    import { artifactJar } from '${packageFolder}/dist/stack/processes/packages.js'
    const jar = artifactJar('org.apache.commons:commons-pool2:2.11.1')
    await ensureInstalled(jar, { progress: console.error, signal: new AbortController().signal })
    console.log(jar.file)`
  // With an empty repository, Maven must reach the network.
  const env = { PATH: path, VITEST_CDC_CACHE: cache, MAVEN_OPTS: `-Dmaven.repo.local=${home}`, JAVA_HOME: '' }
  const { stdout, stderr } = await node(['--input-type=module', '-e', script], { env })
  expect(stderr).toContain('installed maven 3.9')
  expect(existsSync(stdout), stderr).toBe(true)
})

describe('through the whole stack', () => {
  const schema = (id) => String.raw`
    create database shop;
    \c shop
    create role reader;
    create table orders (id uuid primary key default ${id}, total numeric(9, 2));
    alter table orders owner to app_owner;
    grant select on orders to reader;
    insert into orders (total) values (1.50);`
  const migration = "export const up = (pgm) => pgm.createTable('users', { id: 'id', name: 'text' })"
  const service = `
    import { writeFileSync } from 'node:fs'
    import { createServer } from 'node:net'
    writeFileSync('told.txt', new URL(process.env.CDC_POSTGRES_URL).pathname)
    createServer().listen(process.env.CDC_PORT, '127.0.0.1')`

  test('Postgres 14, then 18 with a migration tool, on one warm stack', async () => {
    const project = createProject({
      'migrations/1700000000000_users.mjs': migration,
      'service.mjs': service,
    })
    onTestFinished(project.remove)
    const configure = (postgres, id, more = {}) => {
      const services = { listener: { command: [process.execPath, 'service.mjs'] } }
      const options = { init: { files: 'schema.sql', ...more }, versions: { postgres }, services }
      project.write({ 'schema.sql': schema(id), 'cdc.config.yaml': JSON.stringify(options), 'told.txt': '' })
    }
    async function expectValid(tables) {
      const { exitCode, all } = await project.cli(['validate'])
      expect(exitCode, all).toBe(0)
      expect(all).toContain('reusing')
      for (const table of tables) expect(all).toContain(table)
      expect(project.read('told.txt')).toBe('/shop')
    }

    configure('14', 'gen_random_uuid()')
    const up = await project.cli(['up'])
    expect(up.exitCode, up.all).toBe(0)
    await expectValid(['orders'])
    configure('18', 'uuidv7()', { command: [join(packageFolder, 'node_modules/.bin/node-pg-migrate'), 'up'] })
    await expectValid(['orders', 'users'])
  })
})
