import { afterAll, describe, expect, test } from 'vitest'
import { dumpsOf, expectRestored, ways } from './dumps.js'
import { startServer } from './server.js'

const server = await startServer()
afterAll(server.stop)
const { init } = server
const failure = (...args) =>
  init(...args).then(
    () => 'it passed',
    ({ message }) => message,
  )

describe('real dumps', () => {
  let dumps: Promise<Map<string[], string>>
  test.for(ways.map((way) => [way]))('%j', async ([way]) => {
    dumps ??= dumpsOf(server)
    await expectRestored(server, way, (await dumps).get(way))
  })
})

describe('databases', () => {
  test.for([
    ['create database shop; \\c shop', 'shop'],
    ['DROP DATABASE IF EXISTS shop;\r\nCREATE DATABASE shop;\r\n\\connect shop;', 'shop'],
    ['create database "My Shöp";\n\\c "My Shöp"', 'My Shöp'],
    ['\\set name shop\ncreate database :name;\n\\c :name', 'shop'],
    ['\\c shop app', 'shop'],
    ['\\c postgres://app@127.0.0.1:1/shop', 'shop'],
    ['\\c shop \\\\ select 1;', 'shop'],
    ['create database unused; grant all on database shop to app;', 'cdc_db'],
    ['/* /* */ \\c shop */ -- \\c shop\nselect $a$\n\\c shop\n$a$;', 'cdc_db'],
  ])('%j, and a table in the next file', async ([sql, source]) => {
    const done = await init({ 'db/1.sql': sql, 'db/2.sql': 'create table t (id int)' })
    expect(done).toMatchObject({ source, others: [] })
    expect(await done.tables()).toEqual(['t'])
  })

  const two = 'create table a (id int); create database shop;\n\\c shop\ncreate table b (id int);'
  test('tables in two are refused, unless the options or the connector say which is the source', async () => {
    expect(await failure(two)).toMatch(/several databases \(cdc_db, shop\).*`postgres.database`/)
    expect(await init(two, {}, 'shop')).toMatchObject({ source: 'shop', others: ['cdc_db'] })
    expect(await init(two, { postgres: { database: 'cdc_db' } }, 'shop')).toMatchObject({
      source: 'cdc_db',
      others: ['shop'],
    })
    expect(await failure(two, { postgres: { database: 'shpo' } })).toBe(
      'postgres.database is shpo, but init made tables only in cdc_db, shop.',
    )
  })

  test('a script that leaves its tables behind is still followed', async () => {
    expect((await init('\\c shop\ncreate table t (id int);\n\\c postgres')).source).toBe('shop')
  })
})

describe('roles', () => {
  const table = 'create table t (id int);'
  test.for([
    ['create role a; grant select on t to a, public;', 'a'],
    [
      "do $$ begin if not exists (select from pg_roles where rolname = 'a') then create role a; grant select on t to a; end if; end $$; alter table t owner to a",
      'a',
    ],
    ["do $$ begin execute format('create role %I', 'a'); end $$; grant select on t to a", 'a'],
    ['grant select on t to a; create role a login', 'a'],
    ['drop owned by a; drop role if exists a; create role a in role pg_monitor', 'a'],
    [
      "do $$ begin if true then grant select on t to A; execute 'alter table t owner to b'; end if; end $$",
      'a b',
    ],
    ['grant a to b; revoke all on t from c cascade; alter user d set work_mem = 64', 'a b c d'],
    [
      "set session authorization 'a'; create table u (id int); reset session authorization; set role none",
      'a',
    ],
    ["alter user postgres with password 'other'; comment on table t is 'grant all on t to a'", ''],
  ])('%s', async ([sql, roles]) => {
    const { values } = await init(table + sql)
    expect(
      (await values("select rolname from pg_roles where rolname !~ '^(pg_|postgres$)' order by 1")).join(' '),
    ).toBe(roles)
  })
})

describe('files', () => {
  test('included files and copied rows are found, and run once', async () => {
    const { values } = await init({
      'db/all.sql':
        "\\ir parts/table.sql\n\\i db/parts/row.sql\n\\copy t from 'rows.csv' csv header\n\\copy (select id from t) to stdout\ninsert into t values (4);",
      'db/parts/table.sql': '\ufeffcreate table t (id int primary key) -- no semicolon',
      'db/parts/row.sql': 'insert into t values (1);',
      'rows.csv': 'id\r\n2\r\n3',
    })
    expect(await values('select id from t order by 1')).toEqual(['1', '2', '3', '4'])
  })

  test('an error has the file and the line that the user wrote', async () => {
    const start = '\\c shop\ncreate table t (id int);\ngrant all on t to a;\n'
    const files = { 'db/a.sql': `${start}\\ir b.sql\nselect nothing;`, 'db/b.sql': '\n\nselect 1;\n' }
    expect(await failure(files)).toMatch(/^init failed. db\/a.sql:5:\n +\| ERROR: +column "nothing"/)
    expect(await failure({ ...files, 'db/b.sql': '\nselect\n1/0;\n' })).toMatch(
      /^init failed. db\/b.sql:3:\n +\| ERROR/,
    )
    expect(await failure('\n\\i gone.sql')).toMatch(/^init: db\/schema.sql:2: .*gone.sql does not exist/)
    expect(await failure('\\ir schema.sql')).toContain('db/schema.sql includes itself')
  })

  test('a migration that counts on a transaction gets one', async () => {
    const { tables } = await init(
      'create table t (id int); lock table t; create temp table u on commit drop as select 1; table u',
    )
    expect(await tables()).toEqual(['t'])
  })

  test("Flyway's placeholders are filled in, or asked for", async () => {
    const files = { 'db/V1__a.sql': `create table \${flyway:defaultSchema}.\${name} (id int);` }
    expect(
      await (await init(files, { init: { files: 'db', placeholders: { name: 't' } } })).tables(),
    ).toEqual(['t'])
    expect(await failure(files)).toContain("placeholders: { 'name': … }")
  })
})

describe('hints', () => {
  test.for([
    [
      'create table t (id uuid default uuidv7());',
      /uuidv7\(\) needs Postgres 18, and the stack runs 17. Set `versions.postgres`/,
    ],
    [
      'create table t (\na int,\nb int generated always as (a + 1)\n);',
      /virtual generated column needs Postgres 18/,
    ],
    ['create extension timescaledb;', /For timescaledb, set `images.postgres`.*`postgres.bin`/],
  ])('%j', async ([sql, hint]) => expect(await failure(sql)).toMatch(hint))

  test.for(['select regexp_like(1);', 'select uuidv7x();', 'merge into;'])('%j gets none', async (sql) => {
    expect(await failure(sql)).toMatch(/^init failed.(?!.*versions)/s)
  })

  test('a function is told how to ask for an extension', async () => {
    const options = { init: ({ query }) => query('create extension vector') }
    expect(await failure({}, options)).toContain("postgres: { extensions: ['vector'] }")
  })
})

describe('a command', () => {
  const options = { init: { command: ['node-pg-migrate', 'up'] } }
  const migration = (body) => ({
    'migrations/1700000000000_users.mjs': `export const up = (pgm) => { ${body} }`,
  })

  test('runs in the project, on the database in which the files ended', async () => {
    const files = { ...migration("pgm.createTable('users', { id: 'id' })"), 'first.sql': '\\c shop' }
    const done = await init(files, { init: { ...options.init, files: 'first.sql' } })
    expect([done.source, await done.tables()]).toEqual(['shop', ['pgmigrations', 'users']])
  })

  test('shows its output when it fails, with a hint', async () => {
    const message = await failure(migration("pgm.sql('select uuidv7()')"), options)
    expect(message).toMatch(
      /^init failed. node-pg-migrate exited with code 1.*function uuidv7\(\) does not exist.*needs Postgres 18/s,
    )
  })

  test('does not show the password', async () => {
    const command = ['sh', '-c', 'echo "$DATABASE_URL"; exit 3']
    expect(await failure({}, { init: { command } })).toMatch(/code 3.*postgresql:\/\/postgres:\*\*\*@127/s)
  })

  test('must exist, and make a table', async () => {
    expect(await failure({}, { init: { command: ['no-such-tool'] } })).toContain(
      'neither on PATH nor in the project',
    )
    expect(await failure({}, { init: { command: ['true'] } })).toContain('made no table')
  })
})
