// The real cdcanary beside ours, on the five drifts of its demo.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test, vi } from 'vitest'
import { loadMonitor } from '../../src/config/monitor-load.js'
import { startMysql } from '../support/mysql.js'
import { cliPath, node, shell } from '../support/project.js'
import { pythonWith } from '../support/python.js'
import { testDatabase } from '../unit/compare/tables.js'
import { loadDemo } from '../unit/monitor/demo.js'
import { startWebhook, testFolder } from '../unit/monitor/runs.js'

const bin = await pythonWith('cdcanary[mysql,postgres]==0.2.0', 'cryptography', 'prometheus-client')
const [mysql, postgres] = await Promise.all([startMysql(), testDatabase()])
afterAll(mysql.stop)
const { source, target } = await loadDemo(mysql, postgres)
const addresses = ['--source', source, '--target', target]
const cwd = testFolder()
const secrets = { CDCANARY_SOURCE_PASSWORD: 'mysql-secret', CDCANARY_TARGET_PASSWORD: 'postgres-secret' }
const theirs = (args, env = {}) => shell(join(bin, 'cdcanary'), args, { cwd, env: { ...secrets, ...env } })
const ours = (args, env = {}) => node([cliPath, ...args], { cwd, env: { ...secrets, ...env } })

/** Every result of theirs must be ours too, in its place. Ours may have further fields and metrics. */
async function expectAlike(args, { exitCode, except = () => {} }) {
  const runs = await Promise.all([theirs, ours].map((tool) => tool([...args, '--json'])))
  expect(
    runs.map((run) => run.exitCode),
    runs[0].stderr + runs[1].stderr,
  ).toEqual([exitCode, exitCode])
  const [expected, actual] = runs.map(({ stdout }) =>
    JSON.parse(stdout).filter(({ check }) => check !== 'left_out'),
  )
  for (const result of expected) {
    result.message = expect.any(String)
    if (result.metrics.skipped) result.status = 'skipped'
    except(result)
  }
  expect(actual).toMatchObject(expected)
  return actual
}

/** Its mixed sample is random, and on a small table only half the size that was asked for. */
function drawnAtRandom({ check, metrics }) {
  if (check !== 'sampled_checksum') return
  for (const name of ['sampled', 'differing_rows', 'missing_rows', 'mismatch_pct']) {
    if (metrics[name] !== 0) metrics[name] = expect.toSatisfy((value) => value > 0)
  }
}

test('scan gives the same statuses and metrics', async () => {
  const results = await expectAlike(['scan', ...addresses, '-t', '*', '-t', '!tmp_*'], {
    exitCode: 2,
    except: drawnAtRandom,
  })
  expect([results.length, results.filter(({ status }) => status === 'fail').length]).toEqual([21, 7])
  await expectAlike(['scan', ...addresses, '-t', 'orders'], { exitCode: 0, except: drawnAtRandom })
  const absent = await Promise.all([theirs, ours].map((tool) => tool(['scan', ...addresses, '-t', 'absent'])))
  expect(absent.map(({ exitCode }) => exitCode)).toEqual([1, 2])
})

test('the file that it writes runs unchanged, and alerts of the same problems', async () => {
  await theirs(['init', '--discover', ...addresses])
  const slack = await startWebhook()
  for (const tool of [theirs, ours]) await tool(['check'], { CDCANARY_SLACK_WEBHOOK: slack.url })
  const [expected, actual] = slack.texts.map((text) => text.split('\n').map((line) => line.split(': ')[0]))
  expect(expected).toHaveLength(8)
  expect(actual).toEqual(expected)
})

test('its commented example loads', async () => {
  await theirs(['init', '-o', 'example.yml'])
  for (const name of ['MYSQL_PASSWORD', 'GOOGLE_APPLICATION_CREDENTIALS', 'CDCANARY_SLACK_WEBHOOK'])
    vi.stubEnv(name, '')
  expect((await loadMonitor(join(cwd, 'example.yml'))).pairs.map(({ name }) => name)).toEqual([
    'shop',
    'payments',
  ])
})

test('table pairs, templates, overrides and every option give the same, to the last metric', async () => {
  await postgres.db.query(`CREATE SCHEMA copies; SET search_path = copies;
    CREATE TABLE shop_orders AS TABLE raw.orders; ALTER TABLE shop_orders ADD loaded date, ADD batch int;
    CREATE TABLE shop_events AS TABLE raw.events;
    CREATE TABLE goods AS SELECT id, name, price::float8, sale_status, updated_at FROM raw.products`)
  writeFileSync(
    join(cwd, 'rules.yml'),
    `connections:
  my: { type: mysql, host: 127.0.0.1, port: ${mysql.port}, database: shop, user: reader, password: "env:CDCANARY_SOURCE_PASSWORD" }
  pg: { type: postgres, host: 127.0.0.1, port: "${new URL(target).port}", database: postgres, user: postgres, password: "env:CDCANARY_TARGET_PASSWORD", timeout_s: 30 }
pairs:
  - source: { connection: my, schema: shop }
    target: { connection: pg, schema: copies }
    tables: ["!coup*"]
    target_table: "shop_{table}"
    defaults:
      schema_drift: { ignore_columns: [loaded] }
      freshness: { max_lag_minutes: 200, column_candidates: [created_at] }
      sampled_checksum: { strategy: recent, sample_size: 150 }
      null_rate:
    overrides:
      - { match: [products], target_table: goods, checks: { sampled_checksum: { ignore_columns: [sale_status] } } }
      - { match: "e*", checks: { null_rate: false, row_delta: { tolerance_pct: 50 } } }
  - name: products
    source: { connection: my, table: products }
    target: { connection: pg, table: raw.products }
    checks:
      row_delta: { where: "sale_status IS NOT NULL" }
      freshness: { column: updated_at, warn_lag_minutes: 0 }
      null_rate: { columns: [sale_status, name], max_diff_pp: 7 }
      sampled_checksum: { key: id, columns: [price], max_mismatch_pct: 10, strategy: spread }
`,
  )
  const results = await expectAlike(['check', '-c', 'rules.yml'], { exitCode: 2 })
  expect(new Set(results.map(({ status }) => status))).toEqual(new Set(['ok', 'warn', 'fail', 'skipped']))
})

test('where it is blind, ours is not', async () => {
  await postgres.db.query(`CREATE SCHEMA a; CREATE SCHEMA b;
    CREATE TABLE a.undeleted (id int PRIMARY KEY, n int); INSERT INTO a.undeleted SELECT generate_series(1, 999), 1;
    CREATE TABLE b.undeleted AS SELECT generate_series(1, 1000) id, 1 n;
    CREATE TABLE a.composite (x int, y int, n int, PRIMARY KEY (x, y)); INSERT INTO a.composite VALUES (1, 1, 1);
    CREATE TABLE b.composite AS SELECT 1 x, 1 y, 2 n;
    CREATE TABLE a.shifted AS SELECT timestamp '2026-01-01 00:00' updated_at;
    CREATE TABLE b.shifted AS SELECT timestamp '2026-01-01 09:00' updated_at`)
  const scan = ['scan', '--source', `${postgres.url}/a`, '--target', `${postgres.url}/b`]
  expect((await theirs(scan)).exitCode).toBe(0)
  expect((await ours([...scan, '--recheck', '0'])).stdout.match(/(?<=FAIL +)\S+ +\w+/g)).toEqual([
    'a.composite  sampled_checksum',
    'a.shifted    freshness',
    'a.undeleted  sampled_checksum',
  ])
  const absent = ['check', '-c', 'absent.yml']
  expect([(await theirs(absent)).exitCode, (await ours(absent)).exitCode]).toEqual([1, 2])
})

test("Prometheus's own parser reads our metrics", async () => {
  await ours(['scan', ...addresses, '--recheck', '0', '--prometheus', 'cdc.prom'])
  const input = readFileSync(join(cwd, 'cdc.prom'), 'utf8')
  const count = `import sys; from prometheus_client.parser import text_string_to_metric_families as parse
print(len({(s.name, str(s.labels)) for family in parse(sys.stdin.read()) for s in family.samples}))`
  const { all } = await shell(join(bin, 'python'), ['-c', count], { input })
  expect(all).toBe(String(input.match(/^vitest_cdc_/gm).length))
})
