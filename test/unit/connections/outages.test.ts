import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { watchQuery } from '../../../src/clients/silence.js'
import { diff } from '../../../src/jobs/diff.js'
import { CdcError } from '../../../src/model/errors.js'
import { connectionOf } from '../../../src/monitor/connections.js'
import { openCatalog } from '../../../src/stores/open.js'
import { startMysql } from '../../support/mysql.js'
import { startProxy } from '../../support/proxy.js'
import { testDatabase } from '../compare/tables.js'
import { monitorOf, startWebhook } from '../monitor/runs.js'

const [{ db, url }, mysql] = await Promise.all([testDatabase(), startMysql()])
afterAll(mysql.stop)
await db.query(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2); CREATE TABLE copy AS TABLE t;
  CREATE VIEW slow AS SELECT id, repeat('x', 9000) AS pad, pg_sleep(0.1)::text FROM generate_series(1, 20) id`)
await mysql.query(`CREATE DATABASE shop; USE shop; CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
  CREATE TABLE wide AS WITH RECURSIVE n AS (SELECT 1 AS id UNION SELECT id + 1 FROM n WHERE id < 20) SELECT id FROM n;
  CREATE VIEW slow AS SELECT id, repeat('x', 20000) AS pad, sleep(0.1) AS nap FROM wide`)

const stores = [
  {
    name: 'Postgres',
    address: `${url}?sslmode=disable`,
    table: 'public.t',
    busy: () =>
      db.query(`SELECT query FROM pg_stat_activity WHERE application_name = 'vitest-cdc' AND state <> 'idle'
      AND pid <> pg_backend_pid() AND query !~ '^BEGIN; LOCK'`),
    whileLocked: (work) => db.withClient((client) => client.query('BEGIN; LOCK TABLE t').then(work)),
  },
  {
    name: 'MySQL',
    address: `${mysql.url}/shop?sslmode=prefer`,
    table: 'shop.t',
    busy: () =>
      mysql.query(
        `SELECT info FROM information_schema.processlist WHERE user = 'reader' AND command = 'Query'`,
      ),
    whileLocked: (work) =>
      mysql
        .query('LOCK TABLES t WRITE')
        .then(work)
        .finally(() => mysql.query('UNLOCK TABLES')),
  },
]

const monitor = monitorOf(url)
const compare = (source) =>
  diff({ source, target: url, tables: ['t'], targetTable: 'copy', options: {}, configured: {} })

describe.each(stores)('$name', ({ address, table, busy, whileLocked }) => {
  async function check(source, options = {}) {
    const checks = { row_delta: {}, full_diff: { recheck_seconds: 0 } }
    const connections = { ...monitor.connections, source: connectionOf(source).connection }
    return (
      await monitor.run({ connections, pairs: [await monitor.pair(table, 'copy', checks)], ...options })
    ).results
  }

  /** Runs the job once for each chunk that it sends, with that chunk meeting the fate. */
  async function atEveryPoint(job, fate, parameters = '') {
    async function run(point) {
      let sent = 0
      const through = await startProxy(address, ({ toServer }) => toServer && ++sent === point && fate)
      const outcomes = await job(through + parameters).catch((error) => {
        expect(error).toBeInstanceOf(CdcError)
        return [{ status: 'error', message: error.message }]
      })
      for (const { status, message } of outcomes.filter(({ status }) => status !== 'ok')) {
        expect(`${status}: ${message}`).toMatch(/^error: Cannot \w+ .*127\.0\.0\.1.*\. .*[Cc]heck the/)
      }
      return { sent, hasFailed: outcomes.some(({ status }) => status !== 'ok') }
    }
    const { sent, hasFailed } = await run(0)
    expect(hasFailed).toBe(false)
    const points = Array.from({ length: sent }, (_, at) => at + 1)
    const runs = []
    // Silent ones only wait, so they may do so together.
    if (fate === 'silence') runs.push(...(await Promise.all(points.map(run))))
    else for (const point of points) runs.push(await run(point))
    expect(runs.filter(({ hasFailed }) => hasFailed).length).toBeGreaterThan(sent / 2)
  }

  test('a connection that is cut at any point of a diff is named', () => atEveryPoint(compare, 'cut'))
  test('a connection that is cut at any point of a check is named', () => atEveryPoint(check, 'cut'))
  test('a diff ends wherever the server falls silent', () => atEveryPoint(compare, 'silence', '&timeout_s=1'))

  test('a check of a locked table ends with its alert and reports, and leaves nothing waiting', async () => {
    const webhook = await startWebhook()
    await whileLocked(async () => {
      const outputs = { alerts: { slack_webhook: webhook.url }, reports: { dir: table } }
      const results = await check(`${address}&timeout_s=1`, outputs)
      expect(results.map(({ message }) => message)).toEqual(
        Array(2).fill(expect.stringContaining('timeout_s')),
      )
      await expect(
        compare(`${address}&timeout_s=1`).then(([{ message }]) => message, String),
      ).resolves.toContain('locked')
      expect(await busy()).toEqual([])
    })
    expect(webhook.texts).toHaveLength(1)
    expect(existsSync(join(monitor.root, table))).toBe(true)
  })

  test('a read that keeps delivering rows outlasts the deadline', async () => {
    const slow = `${address}&timeout_s=0.5`
    const results = await diff({
      source: slow,
      target: slow,
      tables: ['slow'],
      options: { key: ['id'] },
      configured: {},
    })
    expect(results).toMatchObject([{ status: 'ok', metrics: { source_rows: 20 } }])
  })

  test('a query that is given up on is ended on the server, which never hears the socket close', async () => {
    let chunks = 0
    const plain = address.replace('prefer', 'disable&allowPublicKeyRetrieval=true')
    const through = await startProxy(
      plain,
      ({ chunk }) => chunk.includes('xxxx') && ++chunks === 1 && 'silence',
    )
    const catalog = await openCatalog(`${through}&timeout_s=0.3`)
    onTestFinished(catalog.close)
    await expect(catalog.table('slow').rows()).rejects.toThrow('no answer within 0.3 s')
    await expect.poll(busy, { timeout: 500 }).toEqual([])
  })
})

test('a backend that is ended just before the tables are listed is named, with its code', async () => {
  const through = await startProxy(`${url}?application_name=doomed`, async ({ chunk }) => {
    if (!chunk.includes('relispartition')) return
    await db.query(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'doomed'`)
    return 50
  })
  const catalog = await openCatalog(through)
  onTestFinished(catalog.close)
  await expect(catalog.tables()).rejects.toMatchObject({
    name: 'CdcError',
    code: '57P01',
    message: expect.stringMatching(/127\.0\.0\.1.*administrator command.*run again/),
  })
})

test.each([
  ['says that it is at work', async () => true, false],
  ['turns the question away', () => Promise.reject(new Error('too many clients')), false],
  ['knows nothing of the query', async () => false, true],
  ['does not answer', () => Promise.reject({ code: 'ETIMEDOUT' }), true],
])(
  'long before the deadline, a silent query is given up on or not if the server %s',
  async (_, isRunning, isLost) => {
    vi.useFakeTimers()
    onTestFinished(() => void vi.useRealTimers())
    const giveUp = vi.fn()
    const stop = watchQuery({ received: () => 0, deadline: 900_000, isRunning, giveUp })
    await vi.advanceTimersByTimeAsync(60_000)
    stop()
    expect(giveUp.mock.calls.length > 0).toBe(isLost)
  },
)
