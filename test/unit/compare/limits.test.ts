import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { expect, onTestFinished, test, vi } from 'vitest'
import { activities } from '../../../src/clients/activity.js'
import { diff } from '../../../src/jobs/diff.js'
import { progressLine, whileComparing } from '../../../src/report/progress.js'
import { openPostgres } from '../../../src/stores/postgres/catalog.js'
import { hasSmallDisks, onSmallDisk } from '../../support/disk.js'
import { cliPath, node } from '../../support/project.js'
import { testFolder } from '../lake/folders.js'
import { compare, testDatabase } from './tables.js'

const { db, url, table } = await testDatabase()
const rows = 20_000
const large = () =>
  table('id int primary key, v text', `SELECT n, repeat('x', 900) FROM generate_series(1, ${rows}) n`)
const [first, second] = [await large(), await large()]

/** The database behind a port that counts its connections. A refused try at TLS would count as one. */
async function counted() {
  const count = { open: 0, most: 0 }
  const proxy = createServer((client) => {
    count.most = Math.max(count.most, ++count.open)
    const server = connect(Number(new URL(url).port), '127.0.0.1')
    client.pipe(server).pipe(client)
    for (const socket of [client, server]) socket.on('error', () => {})
    client.once('close', () => count.open--)
  }).listen(0, '127.0.0.1')
  await once(proxy, 'listening')
  onTestFinished(() => void proxy.close())
  return {
    count,
    url: Object.assign(new URL(url), { port: proxy.address().port, search: '?sslmode=disable' }).href,
  }
}

test.for([
  ['join', undefined, 2],
  ['join', 1, 1],
  ['checksum', 3, 3],
])('%s with connections set to %s opens %i for all of its tables', async ([engine, connections, most]) => {
  const source = await counted()
  const tables = [first.name, second.name]
  const results = await diff({
    source: source.url,
    target: url,
    tables,
    options: { engine, connections },
    configured: {},
  })
  expect(results).toMatchObject(tables.map(() => ({ status: 'ok', engine, metrics: { source_rows: rows } })))
  expect(source.count.most).toBe(most)
})

test('a role that may have only one connection is read on that one', async () => {
  await db.query(`CREATE ROLE single LOGIN PASSWORD 'single' CONNECTION LIMIT 1 IN ROLE pg_read_all_data`)
  const single = openPostgres(url.replace(/\/\/.*@/, '//single:single@'))
  onTestFinished(single.close)
  expect(await compare(single.table(first.name), second)).toMatchObject({
    equal: true,
    metrics: { source_rows: rows },
  })
})

test('every connection reads the rows of one moment', async () => {
  const source = await large()
  const written = {
    ...source,
    async snapshot() {
      const snapshot = await source.snapshot()
      await db.query(`DELETE FROM ${source.name} WHERE id % 100 = 0`)
      return snapshot
    },
  }
  expect((await compare(written, second, { connections: 4 })).equal).toBe(true)
})

test.for([
  ['join', 'Reading'],
  ['checksum', 'Summing'],
])('%s shows its rows, and how many a second', async ([engine, verb]) => {
  vi.useFakeTimers({ toFake: ['Date'] })
  onTestFinished(() => vi.useRealTimers())
  let line = ''
  await whileComparing((progressOf) => {
    function progress(step) {
      const onRows = progressOf('orders')(step)
      let told = 0
      return (count) => {
        onRows(count)
        told += count
        if (!step.endsWith('source') || told < rows) return
        vi.advanceTimersByTime(10_000)
        line = progressLine(activities(), Date.now())
      }
    }
    return compare(first, second, { engine }, { progress })
  })
  expect(line).toContain(`orders: ${verb} the source, 20,000 rows, 2,000 rows/s`)
})

test.for(['SIGINT', 'SIGTERM'])('%s ends the query on the server, and leaves no file', async (signal) => {
  await db.query('CREATE OR REPLACE VIEW slow AS SELECT 1 AS id FROM pg_sleep(600)')
  const sleepers = () => db.query(`SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'`)
  const folder = testFolder()
  const child = node([cliPath, 'diff', url, url, '--table', 'slow'], { env: { TMPDIR: folder } })
  await expect.poll(sleepers, { timeout: 30_000 }).toHaveLength(1)
  expect(readdirSync(folder)).toHaveLength(1)

  child.kill(signal)
  expect((await child).signal).toBe(signal)
  await expect.poll(sleepers, { timeout: 30_000 }).toHaveLength(0)
  expect(readdirSync(folder)).toEqual([])
})

test.skipIf(!hasSmallDisks)('a full disk is an error that says what to do, and is emptied', async () => {
  const folder = testFolder()
  const { exitCode, all } = await onSmallDisk('1m', folder, [
    'diff',
    url,
    url,
    '--table',
    first.name,
    '--exact',
  ])
  expect(all).toContain(`The disk of ${folder} is full.`)
  expect(all).toMatch(/set TMPDIR.*left: \[\]/s)
  expect(exitCode).toBe(2)
})

test('an error in the midst of the rows is reported, and the next read is whole', async () => {
  await db.query('CREATE VIEW failing AS SELECT 1 / (50000 - n) AS id FROM generate_series(1, 50000) n')
  await expect(compare(db.table('failing'), first)).rejects.toThrow(/Cannot read .*failing: division by zero/)
  expect((await compare(first, second, { engine: 'join' })).equal).toBe(true)
})
