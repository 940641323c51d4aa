import { createRequire } from 'node:module'
import type { Broker, Cluster, KafkaMessage } from 'kafkajs'
import { CdcError, messageOf } from '../model/errors.js'
import { type KafkaAddress, kafkaFor, type Offsets } from './kafka.js'

export interface KafkaRecord {
  partition: number
  offset: bigint
  /** Milliseconds since 1970. */
  timestamp: number
  key: Buffer | null
  value: Buffer | null
}

export interface RecordRange {
  /** The first offset to read in each partition. Default: the earliest that Kafka has kept. */
  from?: Offsets
  /** The offset to stop before. Default: the present end. */
  to?: Offsets
}

const readCommitted = 1
const fetchBytes = 8 * 2 ** 20

/**
 * Visits the committed records, partition by partition. False when there is no such topic.
 * `admit` is told how many there are at most, before any is read.
 */
export async function eachRecord(
  address: KafkaAddress,
  topic: string,
  { from = {}, to = {}, admit }: RecordRange & { admit(count: number): void },
  visit: (record: KafkaRecord) => Promise<void>,
): Promise<boolean> {
  const cluster = await clusterOf(address)
  try {
    await cluster.connect()
    await cluster.addTargetTopic(topic)
    const [earliest, ends] = [await offsetsOf(cluster, topic, true), await offsetsOf(cluster, topic, false)]
    const spans = cluster.findTopicPartitionMetadata(topic).map(({ partitionId: partition, leader }) => {
      const [kept = 0n, end = 0n] = [earliest[partition], ends[partition]]
      const [first = kept, last = end] = [from[partition], to[partition]]
      // biome-ignore lint/complexity/useMathMinMax: Math takes no BigInt
      return { topic, partition, leader, start: first > kept ? first : kept, end: last < end ? last : end }
    })
    admit(spans.reduce((count, { start, end }) => count + Math.max(0, Number(end - start)), 0))
    for (const span of spans.sort((a, b) => a.partition - b.partition)) {
      const broker = await cluster.findBroker({ nodeId: String(span.leader) })
      for await (const record of recordsIn(broker, span)) await visit(record)
    }
    return true
  } catch (error) {
    if (error instanceof CdcError) throw error
    if ((error as { type?: string }).type === 'UNKNOWN_TOPIC_OR_PARTITION') return false
    const remedy = /compression/.test(messageOf(error))
      ? 'Only uncompressed and gzip records can be read.'
      : 'Check its brokers, tls and sasl.'
    const place = `${topic} from Kafka at ${address.brokers.join(', ')}`
    throw new CdcError(`Cannot read ${place}: ${messageOf(error)}. ${remedy}`, { cause: error })
  } finally {
    await cluster.disconnect()
  }
}

// KafkaJS's public consumer must join a group, which writes to the cluster and waits seconds for other members.
async function clusterOf(address: KafkaAddress): Promise<Cluster> {
  const kafka = await kafkaFor(address)
  const factory = Object.getOwnPropertySymbols(kafka).find((key) =>
    key.description?.endsWith('createCluster'),
  )
  const settings = { allowAutoTopicCreation: false, metadataMaxAge: 300_000, isolationLevel: readCommitted }
  return Reflect.get(kafka, factory ?? '')(settings)
}

async function offsetsOf(cluster: Cluster, topic: string, fromBeginning: boolean): Promise<Offsets> {
  const partitions = cluster
    .findTopicPartitionMetadata(topic)
    .map(({ partitionId }) => ({ partition: partitionId }))
  const topics: unknown = await cluster.fetchTopicsOffset([{ topic, partitions, fromBeginning }])
  const found = (topics as { partitions: { partition: number; offset: string }[] }[])[0]?.partitions ?? []
  return Object.fromEntries(found.map(({ partition, offset }) => [partition, BigInt(offset)]))
}

interface Span {
  topic: string
  partition: number
  start: bigint
  end: bigint
}

/** KafkaJS's view of one fetch. `messages` lacks aborted and control records. */
type Batch = new (
  topic: string,
  offset: string,
  fetched: unknown,
) => Record<'messages' | 'messagesWithinOffset', KafkaMessage[]>

async function* recordsIn(
  broker: Broker,
  { topic, partition, start, end }: Span,
): AsyncIterable<KafkaRecord> {
  const Batch: Batch = createRequire(import.meta.url)('kafkajs/src/consumer/batch.js')
  for (let next = start; next < end; ) {
    const fetchOffset = String(next)
    const { responses } = await broker.fetch({
      isolationLevel: readCommitted,
      maxWaitTime: 0,
      topics: [{ topic, partitions: [{ partition, fetchOffset, maxBytes: fetchBytes }] }],
    })
    const batch = new Batch(topic, fetchOffset, responses[0].partitions[0])
    for (const { offset, timestamp, key, value } of batch.messages) {
      if (BigInt(offset) < end)
        yield { partition, offset: BigInt(offset), timestamp: Number(timestamp), key, value }
    }
    // Compaction can leave a batch with no records.
    next = BigInt(batch.messagesWithinOffset.at(-1)?.offset ?? next) + 1n
  }
}
