// A user's writer that is no Spark job: it keeps a topic's rows in one Parquet file.
// node parquet-writer.mjs <topic> <target> [--batch] [--lose-deletes] [--tell <host:port>]
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3'
import { DuckDBInstance } from '@duckdb/node-api'
import kafkajs from 'kafkajs'

const { env } = process
const flag = { type: 'boolean' }
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { batch: flag, 'lose-deletes': flag, tell: { type: 'string' } },
})
const [topic, target] = positionals
const duckdb = await (await DuckDBInstance.create()).connect()
const scratch = join(env.CDC_CHECKPOINT, 'rows')
mkdirSync(dirname(scratch), { recursive: true })

async function publish(file) {
  if (target.startsWith('/')) {
    mkdirSync(target, { recursive: true })
    return renameSync(file, join(target, 'rows.parquet'))
  }
  const { host, pathname } = new URL(target)
  const s3 = new S3Client({
    endpoint: env.AWS_ENDPOINT_URL,
    region: env.AWS_REGION,
    credentials: { accessKeyId: env.AWS_ACCESS_KEY_ID, secretAccessKey: env.AWS_SECRET_ACCESS_KEY },
    forcePathStyle: true,
  })
  const Key = `${pathname.slice(1)}/rows.parquet`
  await s3.send(new PutObjectCommand({ Bucket: host, Key, Body: readFileSync(file) }))
  s3.destroy()
}

const rows = new Map()
async function write(messages) {
  for (const row of messages.map(({ value }) => JSON.parse(value)).filter(Boolean)) {
    if (row.__deleted !== 'true') rows.set(row.id, row)
    else if (!values['lose-deletes']) rows.delete(row.id)
  }
  writeFileSync(`${scratch}.json`, JSON.stringify([...rows.values()]))
  await duckdb.run(`
    COPY (SELECT unnest(from_json(content, '[{"id": "INTEGER", "name": "VARCHAR"}]'), recursive := true)
          FROM read_text('${scratch}.json')) TO '${scratch}.parquet'`)
  await publish(`${scratch}.parquet`)
}

const kafka = new kafkajs.Kafka({ brokers: [env.CDC_KAFKA], logLevel: kafkajs.logLevel.WARN })
const unread = new Map()
if (values.batch) {
  const admin = kafka.admin()
  for (const { partition, high } of await admin.fetchTopicOffsets(topic)) {
    if (high !== '0') unread.set(partition, Number(high))
  }
}

const groupId = values.batch ? `${topic}-${process.pid}` : `${topic}-writer`
const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 20 })
await consumer.subscribe({ topic, fromBeginning: true })
await consumer.run({
  async eachBatch({ batch }) {
    // It is slow on purpose, and slower on later partitions: a barrier that passed early would show.
    await delay(100 * (batch.partition + 1))
    await write(batch.messages)
    const next = Number(batch.lastOffset()) + 1
    if (values.tell)
      await fetch(`http://${values.tell}/${topic}/${batch.partition}/${next}`, { method: 'PUT' })
    if (next >= unread.get(batch.partition)) unread.delete(batch.partition)
    if (values.batch && unread.size === 0) process.exit(0)
  },
})
