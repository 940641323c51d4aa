// A user's writer into Postgres: it upserts a topic's flattened rows, and then commits its offsets.
// node postgres-writer.mjs <topic> <table> [--lose-deletes]
import kafkajs from 'kafkajs'
import pg from 'pg'

const [topic, table, fault] = process.argv.slice(2)
const target = new pg.Pool({ connectionString: process.env.CDC_TARGET_URL })
await target.query(`CREATE TABLE ${table} (id int PRIMARY KEY, name text)`)

const kafka = new kafkajs.Kafka({ brokers: [process.env.CDC_KAFKA], logLevel: kafkajs.logLevel.WARN })
const consumer = kafka.consumer({ groupId: table, maxWaitTimeInMs: 20 })
await consumer.subscribe({ topic, fromBeginning: true })
await consumer.run({
  async eachBatch({ batch }) {
    for (const { id, name, __deleted } of batch.messages
      .map(({ value }) => JSON.parse(value))
      .filter(Boolean)) {
      const upsert = `INSERT INTO ${table} VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET name = $2`
      if (__deleted !== 'true') await target.query(upsert, [id, name])
      else if (!fault) await target.query(`DELETE FROM ${table} WHERE id = $1`, [id])
    }
  },
})
