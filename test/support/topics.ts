import { randomUUID } from 'node:crypto'
import kafkajs from 'kafkajs'
import { kafkaFor } from '../../src/clients/kafka.js'
import { eachRecord } from '../../src/clients/kafka-records.js'

export async function recordsOf(kafka, topic) {
  const records = []
  await eachRecord(kafka, topic, { admit() {} }, async (record) => void records.push(record))
  return records
}

/** A new topic of these records, which no writer reads. Returns its address. */
export async function topicWith(kafka, records, { numPartitions = 1, compression = 0 } = {}) {
  const topic = `copy-${randomUUID()}`
  const client = await kafkaFor(kafka)
  const admin = client.admin()
  const producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner })
  try {
    await Promise.all([admin.connect(), producer.connect()])
    await admin.createTopics({ topics: [{ topic, numPartitions }], waitForLeaders: false })
    await producer.send({ topic, compression, messages: records.map(({ key, value }) => ({ key, value })) })
    return { ...kafka, topic }
  } finally {
    await Promise.all([admin.disconnect(), producer.disconnect()])
  }
}
