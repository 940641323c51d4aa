import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { startMysql } from '../../support/mysql.js'
import { cliPath, node } from '../../support/project.js'
import { testDatabase } from '../compare/tables.js'
import { loadDemo, statusesOf } from './demo.js'
import { monitorOf, startWebhook, testFolder } from './runs.js'

const [mysql, postgres] = await Promise.all([startMysql(), testDatabase()])
afterAll(mysql.stop)
const { source, target } = await loadDemo(mysql, postgres)
const cwd = testFolder()
const cli = (args, env = {}) => node([cliPath, ...args], { cwd, env })
const read = (file) => readFileSync(join(cwd, file), 'utf8')
const addresses = ['--source', source, '--target', target]
const { check } = monitorOf(source, target)

test('scan finds the five drifts, and writes the reports', async () => {
  const outputs = ['--json', '--report', 'reports', '--prometheus', 'metrics/cdc.prom']
  const { exitCode, stdout } = await cli(['scan', ...addresses, '--recheck', '0', ...outputs])
  const results = JSON.parse(stdout)
  expect(exitCode).toBe(2)
  expect(statusesOf(results.filter(({ status }) => status !== 'ok'))).toEqual({
    'shop.coupons table_presence': 'fail',
    'shop.events row_delta': 'fail',
    'shop.events freshness': 'fail',
    'shop.events sampled_checksum': 'fail',
    'shop.products null_rate': 'fail',
    'shop.products sampled_checksum': 'fail',
    'shop.users freshness': 'skipped',
    'shop.users schema_drift': 'fail',
  })
  const metrics = Object.fromEntries(results.map(({ pair, check, metrics }) => [`${pair} ${check}`, metrics]))
  expect(metrics).toMatchObject({
    'shop.events row_delta': { source_rows: 240, target_rows: 120, delta: -120, delta_pct: 50 },
    'shop.events freshness': {
      source_max: '2026-01-01T04:00:00',
      target_max: '2026-01-01T02:00:00',
      lag_minutes: 120,
    },
    'shop.orders sampled_checksum': { sampled: 100, key: 'id', mismatch_pct: 0 },
    'shop.products null_rate': {
      sale_status: { source_null_pct: 0, target_null_pct: 6.667, diff_pp: 6.667 },
    },
    'shop.products sampled_checksum': {
      sampled: 90,
      differing_rows: 12,
      drifted_columns: ['price', 'sale_status'],
    },
    'shop.users schema_drift': { missing_in_target: ['phone'], extra_in_target: [], type_changed: {} },
  })
  for (const part of [
    'the target lacks phone',
    '20+ rows: missing',
    'sale_status</code></th><td>0</td><td>6.667</td>',
  ]) {
    expect(read('reports/latest/index.html')).toContain(part)
  }
  expect(read('reports/latest/report.txt')).toContain('sale_status={"source_null_pct":0,')
  expect(read('metrics/cdc.prom').split('\n')).toEqual(
    expect.arrayContaining([
      'vitest_cdc_exit_code 2',
      'vitest_cdc_check_status{pair="shop.events",check="freshness",status="fail"} 1',
      'vitest_cdc_freshness_lag_minutes{pair="shop.events"} 120',
      'vitest_cdc_null_rate_diff_pp{pair="shop.products",column="sale_status"} 6.667',
      'vitest_cdc_schema_drift_missing_in_target{pair="shop.users"} 1',
    ]),
  )
})

test('scan exits 0 when all agree, and 2 when a pattern matches no table', async () => {
  const [healthy, none] = await Promise.all([
    cli(['scan', ...addresses, '-t', '*s', '--tables', '![cepu]*']),
    cli(['scan', ...addresses, '-t', 'absent']),
  ])
  expect(healthy.exitCode).toBe(0)
  expect(healthy.stdout.split('\n')[0]).toBe(
    '✅ ok    shop.orders  row_delta         the row counts agree: source 800, target 800',
  )
  expect([none.exitCode, none.stdout]).toEqual([
    2,
    expect.stringContaining("'absent' in `tables` matches no table."),
  ])
})

test('init --discover writes no password, and check runs what it wrote', async () => {
  expect((await cli(['init', '--discover', ...addresses])).exitCode).toBe(0)
  const written = read('cdcanary.yml')
  expect(written).not.toMatch(/(mysql|postgres)-secret/)

  const [again, unset] = await Promise.all([cli(['init']), cli(['check'])])
  expect([again.exitCode, read('cdcanary.yml')]).toEqual([2, written])
  expect(unset.exitCode).toBe(2)
  expect(unset.stderr).toMatch(
    /cdcanary.yml:\d+: connections.source.password: .* CDCANARY_SOURCE_PASSWORD is not set/,
  )

  writeFileSync(join(cwd, 'cdcanary.yml'), written.replace('sample_size: 100', 'recheck_seconds: 0'))
  const slack = await startWebhook()
  const env = {
    CDCANARY_SOURCE_PASSWORD: 'mysql-secret',
    CDCANARY_TARGET_PASSWORD: 'postgres-secret',
    CDCANARY_SLACK_WEBHOOK: slack.url,
  }
  const quiet = await cli(['check', '--no-alert'], env)
  expect([quiet.exitCode, slack.texts]).toEqual([2, []])
  expect(quiet.stdout).toMatch(/id=40 +sale_status +source 'on sale' +target NULL/)
  expect(existsSync(join(cwd, 'cdcanary.state.json'))).toBe(true)

  expect((await cli(['check'], env)).exitCode).toBe(2)
  expect(slack.texts[0].split('\n').slice(0, 2)).toEqual([
    '🐤 *CDCanary* — 7 problem(s) in 21 check(s)',
    '🔴 `shop.coupons` table_presence: the target has no table coupons',
  ])
})

test('passwords may come from the environment, off the command line', async () => {
  const bare = addresses.map((text) => text.replace(/:\w+-secret@/, '@'))
  const env = { MYSQL_PWD: 'mysql-secret', PGPASSWORD: 'postgres-secret' }
  expect((await cli(['scan', ...bare, '-t', 'orders'], env)).exitCode).toBe(0)
})

test('a connection holds its server to its TLS options', async () => {
  const { connections, pair, run } = monitorOf(source, target)
  async function message(side, tls) {
    const pairs = [await pair('orders', 'raw.orders', { row_delta: {} })]
    const changed = { ...connections, [side]: { ...connections[side], ...tls } }
    return (await run({ connections: changed, pairs })).results[0].message
  }
  expect(await message('source', { sslrootcert: mysql.certificateAuthority })).toContain('agree')
  expect(await message('source', { sslmode: 'verify-ca' })).toMatch(/self.signed/)
  expect(await message('target', { sslmode: 'require' })).toMatch(/SSL|TLS/)
})

test('check exits 2 when nothing was checked', async () => {
  const { connections, pair } = monitorOf(source, target)
  writeFileSync(
    join(cwd, 'idle.yml'),
    JSON.stringify({ connections, pairs: [await pair('users', 'raw.users', { freshness: {} })] }),
  )
  const { exitCode, stdout, stderr } = await cli(['check', '-c', 'idle.yml'])
  expect([exitCode, stdout, stderr]).toEqual([
    2,
    expect.stringContaining('⚪ skip'),
    expect.stringContaining('Nothing was checked'),
  ])
})

test("a table's counts, times and NULL rates cost one scan, inside the database", async () => {
  await mysql.query(`SET GLOBAL log_output = 'TABLE', general_log = ON`)
  const checks = {
    row_delta: { where: 'id > 5' },
    freshness: {},
    null_rate: {},
    volume: { side: 'source', min_rows: 1 },
  }
  const results = await check('shop.orders', 'raw.orders', checks)
  await mysql.query('SET GLOBAL general_log = OFF')
  expect(Object.values(results).map(({ status }) => status)).toEqual(['ok', 'ok', 'ok', 'ok'])
  expect(results.row_delta.metrics.source_rows).toBe(795)
  const scans = await mysql.query(
    `SELECT 1 FROM mysql.general_log WHERE argument LIKE 'SELECT%orders%' AND argument NOT LIKE '%LIMIT 0'`,
  )
  expect(scans).toHaveLength(1)
})

test("MySQL's collation hides no value, and its BOOLEAN is no drift", async () => {
  await mysql.query(`CREATE DATABASE other; CREATE TABLE other.flags (id char(36) PRIMARY KEY, code varchar(9), size enum('s', 'm'), done boolean);
    INSERT INTO other.flags VALUES ('00000000-0000-0000-0000-00000000000A', 'ab', 's', true), ('00000000-0000-0000-0000-00000000000b', 'AB', 'm', true)`)
  const copy = postgres.table(
    'id uuid, code text, size text, done boolean',
    `('00000000-0000-0000-0000-00000000000a', 'ab', 's', true)`,
  )
  const results = await check('other.flags', copy, {
    schema_drift: {},
    unique: { side: 'source', columns: ['code'] },
    accepted_values: { side: 'source', columns: { code: ['ab'], size: ['s', 'l'], done: [true] } },
  })
  expect(results).toMatchObject({
    schema_drift: { status: 'ok' },
    unique: { status: 'ok' },
    accepted_values: { status: 'fail', findings: [{ key: { code: 'AB' } }, { key: { size: 'm' } }] },
  })
})
