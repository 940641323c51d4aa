import { readFileSync, rmSync } from 'node:fs'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { kafkaLog, openLake, postgres, rows } from 'vitest-cdc'
import { checkLogged } from '../../dist/api/history.js'
import { logSideOf } from '../../dist/api/logs.js'
import { changesOf, sideOf } from '../../dist/api/sides.js'
import { connectClient } from '../../dist/clients/connect.js'
import { compareTables } from '../../dist/compare/compare-tables.js'
import { createSession } from '../../dist/stack/session.js'
import { scratchFolder } from '../support/services.js'

// Each of Debezium's modes has a connector and a table of its own, all on one stack. A column's second value
// is the nearest to its first that even a lossy mode tells apart.
const columns = {
  price: ['numeric(30,10)', '-12345678901234567890.0123456789', '-12345678901234580000'],
  amount: ['numeric', '0.10000000000000000001', '0.10000000000000002'],
  cash: ['money', '-1234.56', '-1234.57'],
  prices: ['numeric(8,2)[]', '{19.99,NULL}', '{19.98,NULL}'],
  day: ['date', '1969-12-31', '1969-12-30'],
  time3: ['time(3)', '23:59:59.998', '23:59:59.999'],
  time6: ['time(6)', '12:00:00.123456', '12:00:00.125456'],
  stamp3: ['timestamp(3)', '1969-12-31 23:59:59.999', '1969-12-31 23:59:59.998'],
  stamp6: ['timestamp(6)', '2024-03-31 02:30:00.123456', '2024-03-31 02:30:00.125456'],
  instant: ['timestamptz', '2024-10-27 02:30:00.000001+02', '2024-10-27 02:30:00.000002+02'],
  span: ['interval', '1 year 1 month 1 day 0.000001 s', '1 year 1 month 1 day 0.000002 s'],
  photo: ['bytea', '\\xfbff00', '\\xfbff01'],
}

const each = (names, options) => Object.fromEntries(names.split(' ').map((name) => [name, options]))
const encoded = (encoding, names) => each(names, { encoding })
const unscaled = encoded('debezium-decimal', 'price amount cash prices')
const doubles = encoded('double', 'price amount cash prices')
const micros = encoded('interval-micros', 'span')
const base64 = encoded('base64', 'photo')
const cut = each('time6 stamp6', { precision: 3 })

/**
 * The settings for decimals, times, intervals and binary, and what must be declared of each target: the topic
 * with its schemas, the reference writer's lake, and a lake that keeps the events' values as they are.
 */
const modes = {
  defaults: {
    settings: ['precise', 'adaptive', 'numeric', 'bytes'],
    topic: micros,
    lake: micros,
    raw: { ...unscaled, ...micros, ...base64 },
  },
  lossy: {
    settings: ['double', 'connect', 'string', 'base64'],
    topic: { ...encoded('double', 'price amount'), ...cut, ...base64 },
    lake: { ...doubles, ...cut, ...base64 },
    raw: {
      ...encoded('double', 'price amount'),
      ...each('time6 stamp6', { encoding: 'epoch-millis', precision: 3 }),
      ...base64,
    },
  },
  micro_times: {
    settings: ['string', 'adaptive_time_microseconds', 'string', 'base64-url-safe'],
    topic: encoded('base64-url-safe', 'photo'),
    lake: encoded('base64-url-safe', 'photo'),
    raw: { ...encoded('epoch-micros', 'time3'), ...encoded('base64-url-safe', 'photo') },
  },
  micros: {
    settings: ['string', 'microseconds', 'string', 'bytes'],
    topic: {},
    lake: {},
    raw: { ...encoded('epoch-micros', 'time3 stamp3'), ...base64 },
  },
  nanos: {
    settings: ['string', 'nanoseconds', 'string', 'hex'],
    topic: encoded('hex', 'photo'),
    lake: encoded('hex', 'photo'),
    raw: { ...encoded('epoch-nanos', 'time3 time6 stamp3 stamp6'), ...encoded('hex', 'photo') },
  },
  iso: { settings: ['string', 'isostring', 'string', 'bytes'], topic: {}, lake: {}, raw: base64 },
}

const definitions = Object.entries(columns).map(([name, [type]]) => `${name} ${type}`)
const values = (id, which) => `(${id}, ${Object.values(columns).map((column) => `'${column[which]}'`)})`
const createTable = (name, rows) =>
  `CREATE TABLE modes.${name} (id int primary key, ${definitions}); INSERT INTO modes.${name} VALUES ${rows};`
// Row 1 comes by the snapshot and row 2 by the stream, which Debezium converts with different code.
const schema = `CREATE SCHEMA modes; CREATE TABLE modes.flat (id int primary key, name text, day date);
  INSERT INTO modes.flat VALUES (0, 'first');
  ${Object.keys(modes)
    .map((name) => createTable(name, values(1, 1)))
    .join('\n')}
  ${createTable('nearest', [values(1, 2), values(2, 2)])}`

const flattened = {
  'topic.prefix': 'flat',
  'key.converter': 'org.apache.kafka.connect.storage.StringConverter',
  'value.converter.schemas.enable': 'false',
  'tombstones.on.delete': 'true',
  transforms: 'unwrap,key',
  'transforms.unwrap.type': 'io.debezium.transforms.ExtractNewRecordState',
  'transforms.key.type': 'org.apache.kafka.connect.transforms.ExtractField$Key',
  'transforms.key.field': 'id',
}

function settingsOf(name) {
  if (name === 'flat') return flattened
  const [decimal, time, interval, binary] = modes[name].settings
  return {
    'decimal.handling.mode': decimal,
    'time.precision.mode': time,
    'interval.handling.mode': interval,
    'binary.handling.mode': binary,
    // To where the reference writer reads.
    transforms: 'route',
    'transforms.route.type': 'org.apache.kafka.connect.transforms.RegexRouter',
    'transforms.route.regex': '[^.]+(.*)',
    'transforms.route.replacement': 'cdc$1',
  }
}

const root = scratchFolder()
const session = createSession()
const stack = {}
const topicOf = (name) =>
  kafkaLog({ ...stack.kafka, topic: `${name === 'flat' ? name : 'cdc'}.modes.${name}` })
const patiently = { timeout: 120_000, interval: 250 }

beforeAll(async () => {
  const options = { init: (db) => db.query(schema), connector: { 'schema.exclude.list': 'modes' } }
  const { endpoints } = (await session.open({ options: { ...options, runtime: 'processes' }, root })).pipeline
  stack.kafka = endpoints.kafka
  stack.db = postgres(endpoints.source, { writable: true })
  stack.lake = openLake(endpoints.lake, endpoints.s3)

  const connect = connectClient(endpoints.connect)
  const database = Object.entries(await connect.config('cdc')).filter(([key]) => key.startsWith('database.'))
  const { config } = JSON.parse(
    readFileSync(new URL('../../pipeline/connector.json', import.meta.url), 'utf8'),
  )
  const names = [...Object.keys(modes), 'flat']
  for (const name of names) {
    const own = { 'topic.prefix': name, 'slot.name': name, 'table.include.list': `modes.${name}` }
    const quiet = { 'message.prefix.exclude.list': '.*' }
    await connect.create(name, {
      ...config,
      ...Object.fromEntries(database),
      ...own,
      ...quiet,
      ...settingsOf(name),
    })
  }
  for (const name of names) await vi.waitFor(() => topicOf(name).events(), patiently)

  const inserts = Object.keys(modes).map((name) => `INSERT INTO modes.${name} VALUES ${values(2, 1)}`)
  stack.changes = await stack.db.capture(() => stack.db.query(inserts.join(';')))
  for (const name of Object.keys(modes)) {
    const table = `modes.${name}`
    await expect(stack.db.table(table)).toHaveSameKeysAs(stack.lake.table(table), {
      timeout: patiently.timeout,
    })
  }
})

afterAll(async () => {
  await Promise.all([stack.db?.close(), stack.lake?.close()])
  await session.close()
  rmSync(root, { recursive: true, force: true })
})

const columnsIn = ({ findings }) =>
  [...new Set(findings.flatMap(({ columns }) => columns.map(({ name }) => name)))].sort()

describe.for(Object.entries(modes).map(([name, mode]) => [mode.settings.join(', '), name, mode]))(
  '%s',
  ([, name, mode]) => {
    const differing = async (source, target, columns) => {
      const stores = [stack.db.table(`modes.${source}`), target].map(
        (table) => sideOf(table, 'A table').store,
      )
      return columnsIn(await compareTables(...stores, { columns }, { aspect: 'rows' }))
    }
    const targets = {
      lake: () => stack.lake.table(`modes.${name}`),
      raw: async () => rows((await topicOf(name).events()).map(({ row }) => row)),
    }

    test.for(['lake', 'raw'])('%s: it passes once declared, and then still sees a change', async (kind) => {
      const target = await targets[kind]()
      expect.soft(await differing(name, target, {})).toEqual(Object.keys(mode[kind]).sort())
      expect.soft(await differing(name, target, mode[kind])).toEqual([])
      expect.soft(await differing('nearest', target, mode[kind])).toEqual(Object.keys(columns).sort())
    })

    test('topic: its schemas say all but what is lost', async () => {
      const source = stack.db.table(`modes.${name}`)
      const log = topicOf(name).of(source)
      const [undeclared] = await checkLogged(changesOf(stack.changes, ''), logSideOf(log, ''), {
        options: {},
        once: true,
      })
      expect.soft(columnsIn(undeclared)).toEqual(Object.keys(mode.topic).sort())
      await expect(stack.changes).toBeLoggedIn(log, { columns: mode.topic, timeout: 1 })
      await expect(log).toReplayTo(source, { columns: mode.topic, timeout: 1 })
    })
  },
)

test('a flattened topic without schemas, whose deletes are tombstones with a bare key', async () => {
  const flat = stack.db.table('modes.flat')
  const changes = await flat.mutate({ inserts: 6, updates: 6, deletes: 2, transactions: 3 })
  await expect(changes).toBeLoggedIn(topicOf('flat'), { exactlyOnce: true })
  await expect(topicOf('flat')).toReplayTo(flat)

  const truncate = await flat.apply([{ truncate: true }, { insert: { id: 1, name: 'the end' } }])
  await vi.waitUntil(async () => (await topicOf('flat').events()).at(-1).row.name === 'the end', patiently)
  await expect(truncate).not.toBeLoggedIn(topicOf('flat'), { timeout: 1 })
})
