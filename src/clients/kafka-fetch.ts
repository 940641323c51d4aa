// Reading one partition, without a group.
import type { KafkaMessage } from 'kafkajs'
import { messageOf } from '../model/errors.js'
import { type Cluster, recordsIn } from './internals/kafkajs.js'
import { errorCodeIn, type KafkaConnection } from './kafka-connection.js'

/** The next offset of each partition. */
export type Offsets = Record<number, bigint>

export interface Partition {
  topic: string
  partition: number
}

export interface FetchResult {
  /** Without aborted records, or the markers that end transactions. */
  messages: KafkaMessage[]
  /** Where to fetch from next. */
  next: bigint
  /** Where the oldest open transaction begins, or else the partition's end. */
  stable: bigint
}

const readCommitted = 1

export function byPartition(offsets: { partition: number; offset: string }[]): Offsets {
  return Object.fromEntries(offsets.map(({ partition, offset }) => [partition, BigInt(offset)]))
}

/** The high watermarks, or the earliest offsets, in one request to each broker. */
export async function offsetsOf(
  cluster: Cluster,
  topics: string[],
  fromBeginning = false,
): Promise<Map<string, Offsets>> {
  const asked = topics.map((topic) => {
    const partitions = cluster
      .findTopicPartitionMetadata(topic)
      .map(({ partitionId }) => ({ partition: partitionId }))
    return { topic, partitions, fromBeginning }
  })
  const answers = await cluster.fetchTopicsOffset(asked)
  return new Map(answers.map(({ topic, partitions }) => [topic, byPartition(partitions)]))
}

/** A broker sends at least one whole batch, however few `maxBytes`. */
export async function fetchFrom(
  connection: KafkaConnection,
  { topic, partition }: Partition,
  offset: bigint,
  maxBytes: number,
): Promise<FetchResult> {
  const cluster = await connection.cluster()
  await connection.answer(cluster.refreshMetadataIfNecessary())
  const fetchOffset = String(offset)
  const [nodeId = ''] = Object.keys(cluster.findLeaderForPartitions(topic, [partition]))
  const broker = await connection.answer(cluster.findBroker({ nodeId }))
  const { responses } = await connection.answer(
    broker.fetch({
      isolationLevel: readCommitted,
      maxWaitTime: 0,
      topics: [{ topic, partitions: [{ partition, fetchOffset, maxBytes }] }],
    }),
  )
  const [fetched] = responses[0].partitions
  const { all, committed } = recordsIn(fetched, topic, fetchOffset)
  // Compaction can leave a batch with no records.
  const next = BigInt(all.at(-1)?.offset ?? offset) + 1n
  return { messages: committed, next, stable: BigInt(fetched.lastStableOffset) }
}

/**
 * The offset after the last committed record before `end`. Only transaction markers and aborted records follow
 * it. Consumers never see those, so one that has caught up may commit this offset and not `end`.
 * Undefined while a transaction is open before `end`.
 */
export async function committedEnd(
  connection: KafkaConnection,
  partition: Partition,
  end: bigint,
): Promise<bigint | undefined> {
  let proved = end
  try {
    for (let width = 1n; proved > 0n; width *= 2n) {
      const start = proved > width ? proved - width : 0n
      let last: bigint | undefined
      for (let offset = start; offset < proved; ) {
        const { messages, next, stable } = await fetchFrom(
          connection,
          partition,
          offset,
          Math.min(Number(width) * 256, 2 ** 20),
        )
        if (stable < end) return undefined
        last = messages.map((message) => BigInt(message.offset)).findLast((found) => found < proved) ?? last
        offset = next
      }
      if (last !== undefined) return last + 1n
      proved = start
    }
  } catch (error) {
    // Offsets that we may not read, cannot decompress, or that Kafka has deleted might hold records, so they count.
    const isUnreadable = ['TOPIC_AUTHORIZATION_FAILED', 'OFFSET_OUT_OF_RANGE'].includes(
      errorCodeIn(error) ?? '',
    )
    if (!isUnreadable && !/compression/.test(messageOf(error))) throw error
  }
  return proved
}
