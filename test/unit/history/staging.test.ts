import { describe, expect, test } from 'vitest'
import { airbyteLog, kafkaLog, rows, stagingLog } from '../../../src/vitest/index.js'
import { failureOf } from '../../support/failure.js'
import { now, testSource } from './source.js'

const db = await testSource()
await db.query(`
  CREATE TABLE orders (id int primary key, code text, total numeric(8,2));
  CREATE TABLE people (id int primary key, name text)`)
const [orders, people] = [db.table('orders'), db.table('people')]

const changes = await db.capture(async () => {
  await db.query(
    `INSERT INTO orders VALUES (1, 'AB12345678', 1.50), (2, 'CD87654321', 2); INSERT INTO people VALUES (1, 'Ada')`,
  )
  await db.query('UPDATE orders SET total = 3 WHERE id = 1')
  await db.query('DELETE FROM orders WHERE id = 2')
})

// One staging table for both, as Upsolver keeps it.
const event = (second, table, row, deleted = false) => ({
  $event_time: new Date(Date.UTC(2100, 0, 1, 0, 0, second)),
  $full_table_name: `shop.public.${table}`,
  $is_delete: deleted,
  ...row,
})
const staged = [
  event(1, 'orders', { id: 1, code: 'AB12345678', total: '1.50' }),
  event(1, 'orders', { id: 2, code: 'CD87654321', total: '2.00' }),
  event(1, 'people', { id: 1, name: 'Ada' }),
  event(2, 'orders', { id: 1, code: 'AB12345678', total: '3.00' }),
  event(3, 'orders', { id: 2 }, true),
]
const logOf = (events, layout) => stagingLog(rows(events.toReversed()), layout)
const log = logOf(staged)

test('each table’s changes are found among the others’', async () => {
  await expect(changes).toBeLoggedIn(log, { exactlyOnce: true })
  const misfiled = staged.with(2, { ...staged[2], $full_table_name: 'shop.public.orders' })
  const message = await failureOf(expect(changes).toBeLoggedIn(logOf(misfiled), now))
  expect(message).toMatch(
    /people\).toBeLoggedIn.*id=1 {2}Change 1 of 1 to this key, an insert .* is not in the log/s,
  )
  await expect(changes).toBeLoggedIn(logOf(staged.toSpliced(2, 1)).of(orders))
})

test('each table’s part replays to it', async () => {
  await expect(log.of(orders)).toReplayTo(orders)
  await expect(log.of(people)).toReplayTo(db)
  await expect(log.of('people')).not.toReplayTo(rows([{ id: 1, name: 'Bo' }], { key: ['id'] }))
})

test('an output table may rename, add and mask columns', async () => {
  const columns = {
    id: { target: 'order_id' },
    code: { masked: true, transform: `'#####' || right(code, 4)` },
    large: { transform: 'total::DECIMAL(8,2) > 2' },
  }
  const output = (more) =>
    rows([{ order_id: 1, code: '#####5678', total: 3, large: true, ...more }], { key: ['order_id'] })
  await expect(log.of(orders)).toReplayTo(output(), { columns })
  const leaking = expect(log.of(orders)).toReplayTo(output({ note: 'was AB12345678' }), { columns })
  expect(await failureOf(leaking)).toContain("The target's column 'note' holds a clear value of 'code'.")
})

test('a column that the output lacks fails, unless it is another table’s', async () => {
  const message = await failureOf(
    expect(log.of(orders)).toReplayTo(rows([{ id: 1, total: 3 }]), { key: ['id'] }),
  )
  expect(message).toContain('1 column is missing')
  expect(message).toContain("The target has no column 'code'.")
})

test('two states of one moment have no order, until a column gives one', async () => {
  const tied = staged.map((row, at) => ({ ...row, $event_time: staged[0].$event_time, seq: at }))
  const same = 'have the same values in the columns that order the log'
  expect(await failureOf(expect(changes).toBeLoggedIn(logOf(tied), now))).toContain(same)
  expect(await failureOf(expect(logOf(tied).of(orders)).toReplayTo(orders, now))).toContain(same)

  const ordered = logOf(tied, { order: ['$event_time', 'seq'] })
  await expect(changes).toBeLoggedIn(ordered)
  await expect(ordered.of(orders)).toReplayTo(orders)
})

test('another layout, with each row as JSON', async () => {
  await db.query(`
    CREATE TABLE audit (seq serial, op text, payload jsonb);
    INSERT INTO audit (op, payload) VALUES ('c', '{"id": 1, "name": "Ada"}'), ('c', '{"id": 2}'), ('d', '{"id": 2}')`)
  const layout = {
    tableName: false,
    time: false,
    order: 'seq',
    data: 'payload',
    deleted: { column: 'op', value: 'd' },
  }
  const audit = stagingLog(db.table('audit'), layout)
  expect((await audit.events()).map(({ op }) => op)).toEqual(['upsert', 'upsert', 'delete'])
  await expect(audit).toReplayTo(people)
})

describe('what cannot be looked at passes neither way', () => {
  const absent = stagingLog(db.table('absent'))
  test.for([
    [() => expect(changes).not.toBeLoggedIn(absent, now), 'absent'],
    [() => expect(absent).not.toReplayTo(orders, now), 'absent'],
    [() => expect(log.of('typo')).not.toReplayTo(orders, now), 'There are no events to replay'],
    [() => expect(log).not.toReplayTo(orders), 'Pick one with .of(table).'],
    [() => expect(log.of(people)).not.toReplayTo(rows([{ id: 1 }])), "says what the key is. Set 'key'."],
    [() => expect(log.of(people)).not.toReplayTo(people, { key: ['no'] }), "The key 'no' is not in"],
    [() => expect(changes).not.toBeLoggedIn(logOf(staged, { time: 'at' })), "has no column 'at'. Set 'time'"],
    [() => expect(changes).not.toBeLoggedIn(airbyteLog(orders).of(orders)), "Give Airbyte's raw table."],
    [() => expect(changes).not.toBeLoggedIn(airbyteLog(orders)), 'Say which with log.of(table)'],
    [() => expect(changes).not.toBeLoggedIn(orders), 'The argument must be a log'],
    [() => expect(changes).not.toBeLoggedIn(log, { exactlyonce: true }), 'exactlyOnce'],
    [() => expect(orders).not.toBeLoggedIn(log), 'The subject must be the changes'],
    [async () => expect(await db.capture(() => {})).not.toBeLoggedIn(log), 'The change set is empty'],
    [async () => kafkaLog(orders), 'give { brokers, topic }'],
    [async () => stagingLog(db), 'The staging table must be one table'],
  ])('%#', async ([call, message]) => {
    expect(await failureOf(call())).toContain(message)
  })
})
