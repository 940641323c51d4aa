// The guard against a false pass: every way of comparing objects to one planted difference, or names the
// table that it left out. CDC_PLANTED_SEED tries other tables.
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { parseMonitor } from '../../../src/config/monitor-load.js'
import { diff } from '../../../src/jobs/diff.js'
import { connectionOf } from '../../../src/monitor/connections.js'
import { runMonitor } from '../../../src/monitor/monitor.js'
import { openPostgres } from '../../../src/stores/postgres/catalog.js'
import { openLake, postgres } from '../../../src/vitest/index.js'
import { folderOf, plantedTables, plants, writeDatabase, writeLake } from '../../support/planted.js'
import { testFolder } from '../monitor/runs.js'
import { testDatabase } from './tables.js'

const { db, url } = await testDatabase()
await db.query('CREATE DATABASE copy')
const copyUrl = url.replace(/postgres$/, 'copy')
const copyDb = openPostgres(copyUrl)
afterAll(() => copyDb.close())
const lakes = testFolder()

const firstSeed = Number(process.env.CDC_PLANTED_SEED ?? 1)
const cases = Object.keys(plants).map((kind, at) => ({
  kind,
  store: kind.includes('file') || (firstSeed + at) % 2 === 0 ? 'lake' : 'database',
  seed: 100 * firstSeed + at,
}))

test.for(cases)('$kind, in a $store (seed $seed)', async ({ kind, store, seed }) => {
  const isLake = store === 'lake'
  const places = [['public', 'users'], isLake ? ['public', 'orders'] : ['billing', 'invoices']]
  const { tables, copies, planted } = plantedTables(kind, seed, places)
  const target = isLake ? join(lakes, String(seed)) : copyUrl
  await Promise.all([
    writeDatabase(db, tables),
    isLake ? writeLake(target, copies) : writeDatabase(copyDb, copies),
  ])
  const key = ['k']

  const byDiff = (options) => diff({ source: url, target, options: { key, ...options }, configured: {} })
  async function byMonitor(defaults) {
    const connections = { source: connectionOf(url).connection, target: connectionOf(target).connection }
    const pair = {
      source: { connection: 'source', schema: planted.schema },
      target: { connection: 'target', schema: isLake ? '.' : planted.schema },
      defaults,
    }
    const monitor = parseMonitor({ value: { connections, pairs: [pair] }, where: () => 'test' }, lakes)
    return (await runMonitor(monitor, { command: 'check', note() {} })).results
  }
  const recheck = { key, recheck_seconds: 0.01 }
  const ways = {
    join: () => byDiff({ engine: 'join' }),
    checksum: () => byDiff({ engine: 'checksum' }),
    live: () => byDiff({ live: true, timeout: 10 }),
    full_diff: () => byMonitor({ full_diff: recheck }),
    // A sample of every row is complete, but for types, which it leaves to other checks.
    ...(kind !== 'a narrower type' && { sampled_checksum: () => byMonitor({ sampled_checksum: recheck }) }),
  }
  for (const [way, run] of Object.entries(ways)) {
    const results = await run()
    const isAbout = ({ check, pair, metrics }) =>
      `${check} ${pair} ${metrics.left_out}`.includes(planted.name)
    const objects = ({ status, check, metrics }) =>
      status === 'fail' ||
      (kind === 'a lost table' && (status === 'error' || check === 'left_out')) ||
      (kind === 'a lost column' && way === 'sampled_checksum' && metrics.ignored_columns?.length === 1)
    const said = `${way}: ${results.map(({ pair, status, message }) => `${pair} ${status} ${message}`).join('\n')}`
    expect.soft(results.filter(isAbout).some(objects), said).toBe(true)
    expect
      .soft(
        results.filter((one) => !isAbout(one) && one.status !== 'ok'),
        said,
      )
      .toEqual([])
  }

  const [ours, theirs] = [postgres(url), isLake ? openLake(target) : postgres(target)]
  const name = folderOf(planted)
  const matcher = expect(ours.table(name)).toBeReplicatedTo(theirs.table(name), { key, timeout: 1 })
  const failure = await matcher
    .then(() => 'passed', String)
    .finally(() => Promise.all([ours.close(), theirs.close()]))
  expect(failure).toMatch(/differ|missing or in an unfit type|no table/)
})
