// What the command line and real Vitest let out, on a real Postgres.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import pg from 'pg'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { cliPath, createProject, shell } from '../../support/project.js'
import { startPostgres } from '../../support/services.js'

const project = createProject()
let url = ''
beforeAll(async () => {
  const postgres = await startPostgres()
  url = postgres.url
  const client = new pg.Client(url)
  await client.connect()
  await client.query(`
    CREATE TABLE t (id int PRIMARY KEY, v text);
    INSERT INTO t VALUES (1, 'alice "s" pin');
    CREATE VIEW bad_cast AS SELECT id, v::int AS v FROM t;
    CREATE VIEW bad_search AS SELECT id, v::tsquery::text AS v FROM t;
    CREATE FUNCTION refuse(v text) RETURNS text LANGUAGE plpgsql
      AS $$ BEGIN RAISE EXCEPTION '%', v USING ERRCODE = '42501'; END $$;
    CREATE VIEW raising AS SELECT id, refuse(v) AS v FROM t`)
  await client.end()
  return postgres.stop
})
afterAll(project.remove)

describe('a password is not printed', () => {
  // However it is parsed, the host is a closed port of this machine.
  const password = 'hun@127.0.0.1:1/e r#2?x@y'
  const address = `postgres://u:${password}@127.0.0.1:1/shop`
  test.each([
    ['for a command', [address]],
    ['for a flag', ['status', `--to=${address}`]],
    ['for a number', ['validate', '--inserts', `host=127.0.0.1 password='${password}'`]],
    ['for a table', ['diff', '.', '.', '-t', address]],
    ['for a file', ['check', '-c', `"${address}"`]],
    ['for a folder', ['diff', address.replace('//', '/'), '.']],
  ])('when its address is taken %s', async (_, args) => {
    const { all, exitCode } = await project.cli(args, { env: { PGHOST: '127.0.0.1', PGPORT: '1' } })
    expect(exitCode).toBe(2)
    expect(all).not.toMatch(/hun|r#2|x@y|^\s+at /m)
  })
})

describe('under redact, an error says what failed and quotes no value', () => {
  test('in what the monitor prints and writes', async () => {
    const pair = (name, more) => ({
      name,
      source: { connection: 'db', table: name },
      target: { connection: 'db', table: 't' },
      checks: { full_diff: { key: ['id'], ...more } },
    })
    const pairs = [
      pair('t', { where: 'v::int > 0' }),
      ...['bad_cast', 'bad_search', 'raising'].map((name) => pair(name)),
    ]
    const { hostname: host, port, username: user, password } = new URL(url)
    const config = {
      version: 1,
      connections: {
        db: { type: 'postgres', host, port: Number(port), user, password, database: 'postgres' },
      },
      pairs,
    }
    const outputs = async (redact) => {
      project.write({ 'cdcanary.yml': JSON.stringify({ ...config, reports: { dir: 'reports', redact } }) })
      const { all } = await project.cli(['check'])
      expect(all).toContain('reports in')
      const files = readdirSync(join(project.root, 'reports/latest'))
      return [all, ...files.map((file) => project.read(`reports/latest/${file}`))]
    }
    expect((await outputs(false)).filter((text) => text.includes('alice'))).toHaveLength(6)
    for (const text of await outputs(['v'])) {
      expect(text).not.toMatch(/alice|\bpin\b/)
      expect(text).toContain('invalid input syntax for type integer (SQLSTATE 22P02): [redacted]')
    }
  })

  test.each([
    ['a cast', ['--where', 'v::int > 0'], /cannot be cast|invalid input syntax/],
    ["a transform's own error", ['--column', 'v.transform=error(v)'], /Invalid Input Error/],
  ])('in diff, for %s', async (_, flags, what) => {
    project.write({ 'redacting.yaml': 'reports: { redact: true }' })
    const { all } = await project.cli(['diff', url, url, '-t', 't', '-c', 'redacting.yaml', ...flags])
    expect(all).toMatch(what)
    expect(all).not.toContain('alice')
  })
})

test('a long wait is told of on standard error, and --json stays JSON', async () => {
  const never = ['--column', "v.transform='other'", '--timeout', '5500']
  const { stdout, stderr } = await project.cli(['diff', url, url, '-t', 't', '--json', ...never])
  expect(stderr).toMatch(/^vitest-cdc: .* \(\d+ s\)$/m)
  expect(JSON.parse(stdout)).toMatchObject([{ status: 'fail' }])
})

// The flags are those of util-linux's `script`.
test.runIf(process.platform === 'linux')(
  'on a terminal it is one line, which the results erase',
  async () => {
    const never = `--column "v.transform='other'" --timeout 1600`
    const command = `'${process.execPath}' '${cliPath}' diff ${url} ${url} -t t ${never}`
    const env = { CI: '', TERM: 'xterm' }
    const { stdout } = await shell('script', ['-qec', command, '/dev/null'], { cwd: project.root, env })
    expect(stdout).toContain('\r\u001b[Kpolling ')
    expect(stdout).toContain('\r\u001b[K✗ FAIL')
    expect(stdout.indexOf('\n')).toBeGreaterThan(stdout.indexOf('✗ FAIL'))
  },
)

test("a matcher's failure points at the test's line", async () => {
  project.write({
    'lines.test.ts': `import { expect, postgres, rows } from 'vitest-cdc'
      import { test } from 'vitest'
      const [one, other] = [rows([{ id: 1 }]), rows([{ id: 2 }])]
      test('4', async () => { await expect(one, 'my label').toBeReplicatedTo(other) })
      test('5', () => expect(one).not.toBeReplicatedTo(one))
      test('6', async () => { await expect.soft(one).toBeReplicatedTo(other) })
      test('7', async () => { await expect(one).toBeReplicatedTo(one, { typo: 1 }) })
      test('8', () => { expect(one).toBeReplicatedTo(one) })
      test('9', () => expect(postgres('postgres://u:hunter2@127.0.0.1:1/db')).toBeReplicatedTo(one))`,
  })
  const { tests, output } = await project.vitest()
  expect(Object.keys(tests), output).toHaveLength(6)
  for (const [line, { message }] of Object.entries(tests)) {
    expect(message.match(/^ +at .*/m)?.[0]).toContain(`lines.test.ts:${line}:`)
    expect(output).toContain(`❯ lines.test.ts:${line}:`)
  }
  expect(tests[4].message).toContain('my label: expect(rows).toBeReplicatedTo(rows)')
  expect(tests[9].message).not.toContain('hunter2')
})
