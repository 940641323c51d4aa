// What we need of kafkajs and it does not document. test/quick/internals/kafkajs.test.ts holds it to this.
import { createRequire } from 'node:module'
import type * as KafkaJs from 'kafkajs'

const require = createRequire(import.meta.url)

let library: typeof KafkaJs | undefined

/** Loads kafkajs on first use. */
export function kafkajs(): typeof KafkaJs {
  if (library) return library
  // With nothing queued, each connection sets a negative timer again and again, which wakes the process
  // every millisecond, and prints a warning from Node 23 on.
  const { prototype } = require('kafkajs/src/network/requestQueue')
  const schedule: () => void = prototype.scheduleCheckPendingRequests
  prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }) {
    if (this.pending.length > 0) schedule.call(this)
  }
  library = require('kafkajs') as typeof KafkaJs
  return library
}

/** A broker, with the requests that kafkajs's types leave out. */
export interface Broker extends KafkaJs.Broker {
  findGroupCoordinator(group: { groupId: string; coordinatorType: number }): Promise<unknown>
  leaveGroup(member: { groupId: string; memberId: string }): Promise<unknown>
}

/** The connections to the brokers, with the types of what they really return. */
export interface Cluster
  extends Omit<KafkaJs.Cluster, 'findBroker' | 'findGroupCoordinator' | 'fetchTopicsOffset'> {
  findBroker(node: { nodeId: string }): Promise<Broker>
  findGroupCoordinator(group: { groupId: string }): Promise<Broker>
  fetchTopicsOffset(
    ...topics: Parameters<KafkaJs.Cluster['fetchTopicsOffset']>
  ): Promise<{ topic: string; partitions: { partition: number; offset: string }[] }[]>
}

/**
 * kafkajs reads only through a consumer group, and joining one writes to the cluster and takes seconds. But it
 * hands a consumer's connections to the partition assigner, so a consumer that never joins gives us those.
 */
export function clusterOf(kafka: KafkaJs.Kafka): Promise<Cluster> {
  return new Promise((resolve) => {
    kafka.consumer({
      groupId: 'vitest-cdc',
      allowAutoTopicCreation: false,
      // An end offset is then the high watermark. Each fetch chooses its own isolation.
      readUncommitted: true,
      partitionAssigners: [
        (parts) => {
          resolve(parts.cluster as unknown as Cluster)
          return kafkajs().PartitionAssigners.roundRobin(parts)
        },
      ],
    })
  })
}

/** The records of one partition's fetch response, from `offset` on. `committed` lacks aborted and control records. */
export function recordsIn(
  fetched: unknown,
  topic: string,
  offset: string,
): Record<'all' | 'committed', KafkaJs.KafkaMessage[]> {
  const Batch = require('kafkajs/src/consumer/batch.js')
  const { messagesWithinOffset: all, messages: committed } = new Batch(topic, offset, fetched)
  return { all, committed }
}
