import { onTestFinished } from 'vitest'
import { kafkaLog, test } from 'vitest-cdc'
import { startRegistry } from '../support/avro-topic.js'
import { failureOf } from '../support/failure.js'
import { recordsOf, topicWith } from '../support/topics.js'

const now = { timeout: 1 }
const made = {}

test.beforeAll(async ({ db }) => {
  made.table = await db.createTable(`
    id bigint primary key, state text, total numeric(8,2), due date, at timestamp(3), photo bytea, tags int[],
    ratio real, body text`)
  await db.query(`ALTER TABLE ${made.table.name} ALTER body SET STORAGE EXTERNAL`)
  made.changes = await db.capture(
    async () => {
      await made.table.apply([{ insert: { id: 0 } }, { truncate: true }])
      await made.table.mutate({ inserts: 12, updates: 8, deletes: 3, transactions: 4 })
      await made.table.apply([
        { insert: { id: -1, state: 'new', body: 'large '.repeat(5000) } },
        [{ update: { id: -1, state: 'paid' } }, { update: { id: -1, state: 'new' } }],
        { update: { id: -2 }, where: { id: -1 } },
      ])
    },
    { tables: [made.table.name] },
  )
})

async function records({ endpoints }, expect) {
  await expect(made.changes).toBeLoggedIn(kafkaLog(made.table))
  return recordsOf(endpoints.kafka, `cdc.public.${made.table.name}`)
}

test('every change is in Debezium’s topic, which replays to both ends', async ({ db, lake, expect }) => {
  await expect(made.changes).toBeLoggedIn(kafkaLog(db), { exactlyOnce: true })
  await expect(kafkaLog(made.table)).toReplayTo(made.table)
  await expect(kafkaLog(made.table)).toReplayTo(lake)
})

test('past the barrier, a wrong log fails at once', async ({ lake, expect }) => {
  const options = { columns: { state: { transform: 'upper(state)' } } }
  const log = kafkaLog(made.table)
  for (const assertion of [
    () => expect(made.changes).toBeLoggedIn(log, options),
    () => expect(log).toReplayTo(lake, options),
  ]) {
    expect(await failureOf(assertion())).toContain('The pipeline had caught up, so waiting will not help.')
  }
})

test('a state that the final table hides is missed in the log', async ({ pipeline, expect }) => {
  const all = await records(pipeline, expect)
  const lost = all.filter(({ value }) => !value.includes('"state":"paid"'))
  const log = kafkaLog(await topicWith(pipeline.endpoints.kafka, lost))
  await expect(log).toReplayTo(made.table)
  expect(await failureOf(expect(made.changes).toBeLoggedIn(log, now))).toMatch(
    /id=-1 {2}Change 2 of 4 to this key, an update in transaction \d+, is not in the log/,
  )
})

test('redelivery passes unless it is forbidden, over several partitions', async ({ pipeline, expect }) => {
  const all = await records(pipeline, expect)
  const gzipped = { numPartitions: 3, compression: 1 }
  const log = kafkaLog(await topicWith(pipeline.endpoints.kafka, [...all, ...all.slice(-4)], gzipped))
  await expect(made.changes).toBeLoggedIn(log)
  const strict = expect(made.changes).toBeLoggedIn(log, { exactlyOnce: true, ...now })
  expect(await failureOf(strict)).toMatch(/was delivered again \(partition \d, offset \d+; partition/)
})

test('the same events in Avro, with a stand-in for the registry', async ({ pipeline, expect }) => {
  const registry = await startRegistry()
  onTestFinished(registry.stop)
  const avro = (await records(pipeline, expect)).map(({ key, value }) => ({
    key: key && registry.toAvro(key),
    value: registry.toAvro(value),
  }))
  const options = { registry: { url: registry.url } }
  const logOf = async (some) => kafkaLog(await topicWith(pipeline.endpoints.kafka, some), options)
  const [whole, short] = await Promise.all([logOf(avro), logOf(avro.slice(0, -1))])
  await expect(made.changes).toBeLoggedIn(whole, { exactlyOnce: true })
  await expect(whole).toReplayTo(made.table)
  await expect(made.changes).not.toBeLoggedIn(short, now)
  await expect(short).not.toReplayTo(made.table, now)
})

test('a topic that is not there passes neither way', async ({ pipeline, expect }) => {
  const log = kafkaLog({ ...pipeline.endpoints.kafka, topic: 'absent' })
  expect(await failureOf(expect(made.changes).not.toBeLoggedIn(log, now))).toContain(
    'Kafka has no topic absent.',
  )
})

test('a slot that trails the WAL with nothing to send raises no alarm', async ({ db, expect }) => {
  await db.query('SELECT pg_switch_wal()')
  await expect(made.changes).toBeLoggedIn(kafkaLog(made.table))
})
