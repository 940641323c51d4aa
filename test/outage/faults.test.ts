import { vi } from 'vitest'
import { test } from 'vitest-cdc'
import { kafkaClient } from '../../src/clients/kafka.js'
import { openObjectStore } from '../../src/clients/object-store.js'
import { failureOf } from '../support/failure.js'

/** Rows that share a position in the log, in enough transactions and batches for a fault to fall among them. */
async function busyTables(db) {
  const tables = [await db.createTable('id int primary key, n int'), await db.createTable('id int, n int')]
  const write = (round) =>
    db.query(
      tables
        .map(
          ({ name }) => `
            INSERT INTO ${name} SELECT ${round} * 10000 + id, 0 FROM generate_series(1, 1500) id;
            UPDATE ${name} SET n = n + 1 WHERE id % 50 = 0;
            DELETE FROM ${name} WHERE id % 70 = ${round};`,
        )
        .join(''),
    )
  return { tables, write }
}

async function recordsIn({ kafka }, table) {
  const client = kafkaClient(kafka)
  return (await client.endOffsets(`cdc.public.${table}`).finally(client.close))[0]
}

async function unfinishedCommits({ lake, s3 }, table) {
  const store = openObjectStore(`${lake}/${table}`, s3)
  const { objects } = await store.children('.hoodie/timeline').finally(store.close)
  const count = (ending) => objects.filter(({ path }) => path.endsWith(ending)).length
  return count('.commit.requested') - count('.commit')
}

test.for(['postgres', 'connect', 'kafka', 'minio', 'writer'])(
  'the pipeline converges after %s is killed in the middle of a batch',
  async (service, { db, lake, pipeline, expect }) => {
    const { tables, write } = await busyTables(db)
    await write(1)
    await pipeline.sync({ tables })
    const progress = ['minio', 'writer'].includes(service) ? unfinishedCommits : recordsIn
    const before = await progress(pipeline.endpoints, tables[0].name)
    const underWay = async () => (await progress(pipeline.endpoints, tables[0].name)) > before
    await Promise.all([write(2), vi.waitUntil(underWay, { interval: 1, timeout: 60_000 })])
    await pipeline.kill(service)
    await pipeline.restart(service)
    await write(3)
    await Promise.all(tables.map((table) => expect(table).toBeReplicatedTo(lake)))
  },
)

test.for([
  ['writer', /lagging: after .*, writer has committed 1 of 2 records/],
  ['connect', /lagging: after .*, Debezium has confirmed its slot up to/],
])(
  'a paused %s is lagging, which satisfies no matcher',
  async ([service, stalled], { db, lake, pipeline, expect }) => {
    const table = await db.createTable('id int primary key')
    await expect(await table.apply([{ insert: { id: 1 } }])).toBePropagatedTo(lake)
    await pipeline.pause(service)
    const changes = await table.apply([{ insert: { id: 2 } }])
    expect(await failureOf(expect(changes).toBePropagatedTo(lake, { timeout: 1500 }))).toMatch(stalled)
    expect(await failureOf(expect(changes).not.toBePropagatedTo(lake, { timeout: 1500 }))).toMatch(stalled)
    await pipeline.resume(service)
    await expect(changes).toBePropagatedTo(lake)
  },
)

test('a replay, run twice, changes nothing', async ({ db, lake, pipeline, expect }) => {
  const { tables, write } = await busyTables(db)
  await write(1)
  for (let run = 0; run < 2; run++) {
    await pipeline.replay()
    await Promise.all(tables.map((table) => expect(table).toBeReplicatedTo(lake)))
  }
})

test('a fault that makes no sense is refused', async ({ pipeline, expect }) => {
  await expect(pipeline.kill('spark')).rejects.toThrow(
    'no service named spark. It has postgres, minio, kafka, connect, writer',
  )
  await expect(pipeline.resume('kafka')).rejects.toThrow('Cannot resume kafka, which is ready')
  await expect(pipeline.replay('other')).rejects.toThrow('no writer named other')
})
