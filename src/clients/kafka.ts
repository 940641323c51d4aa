import type { Admin, Cluster } from 'kafkajs'
import { messageOf } from '../model/errors.js'
import {
  connectKafka,
  ForbiddenError,
  type KafkaAddress,
  type KafkaConnection,
  kafkaError,
  kafkaFor,
  refusalIn,
  withKafka,
} from './kafka-connection.js'
import { byPartition, committedEnd, type Offsets, offsetsOf } from './kafka-fetch.js'
import { batched, poll } from './poll.js'

export { type KafkaAddress, kafkaFor, type Offsets }

export interface KafkaClient {
  /** The high watermarks. Undefined when there is no such topic. Topics asked for together share the requests. */
  endOffsets(topic: string): Promise<Offsets | undefined>
  /** Those, drawn back to each partition's last committed record. Undefined while a transaction is open before them. */
  committedEnds(topic: string, endOffsets: Offsets): Promise<Offsets | undefined>
  /** By topic. */
  groupOffsets(group: string): Promise<Map<string, Offsets>>
  /** One broker's values of these settings. Undefined when the user may not see them. */
  brokerSettings(names: string[]): Promise<Record<string, string | undefined> | undefined>
  /** Deletes every topic. */
  clear(): Promise<void>
  close(): Promise<void>
}

/** A broker answers so for a moment after a topic is made or its leader changes. */
const leaderless = ['UNKNOWN_TOPIC_OR_PARTITION', 'NOT_LEADER_FOR_PARTITION', 'LEADER_NOT_AVAILABLE']

/** On a connection of its own. */
export function asAdmin<T>(address: KafkaAddress, use: (admin: Admin) => Promise<T>): Promise<T> {
  return withKafka(address, async ({ admin, answer }) => answer(use(await admin())))
}

/** Connects on first use. */
export function kafkaClient(address: KafkaAddress): KafkaClient {
  let connection: Promise<KafkaConnection> | undefined
  const describable = new Set<string>()
  const lastEnds = new Map<string, { end: bigint; committed: Promise<bigint | undefined> }>()

  async function close(): Promise<void> {
    const closing = connection
    connection = undefined
    await closing?.then((open) => open.close()).catch(() => {})
  }

  async function connected<T>(use: (connection: KafkaConnection) => Promise<T>): Promise<T> {
    connection ??= connectKafka(address)
    const used = connection
    try {
      return await use(await used)
    } catch (error) {
      if (connection === used) await close()
      throw kafkaError(address, error)
    }
  }

  const withAdmin = <T>(use: (admin: Admin) => Promise<T>) =>
    connected(async ({ admin, answer }) => answer(use(await admin())))

  /** Kafka lists only the topics that the user may describe, and says which is which when asked by name. */
  async function isHidden(cluster: Cluster, topic: string): Promise<boolean> {
    if (describable.has(topic)) return false
    const broker = await cluster.findBroker({ nodeId: String(cluster.getNodeIds()[0]) })
    const refusal = await broker.metadata([topic]).then(
      () => undefined,
      (error: unknown) => refusalIn(error) ?? Promise.reject(error),
    )
    if (refusal !== 'TOPIC_AUTHORIZATION_FAILED') describable.add(topic)
    return !describable.has(topic)
  }

  async function readEnds(cluster: Cluster, topics: string[]) {
    await cluster.refreshMetadata()
    const listed = topics.filter((topic) => cluster.findTopicPartitionMetadata(topic).length > 0)
    const ends = await offsetsOf(cluster, listed)
    const hidden = new Set<string>()
    for (const topic of topics) if (!ends.has(topic) && (await isHidden(cluster, topic))) hidden.add(topic)
    return { ends, hidden }
  }

  const endsWith = batched((topics: string[]) =>
    connected(async ({ cluster, answer }) => {
      const read = async () => answer(readEnds(await cluster(), topics))
      const attempt = () =>
        read().catch((error: unknown) =>
          leaderless.includes(refusalIn(error) ?? '') ? undefined : Promise.reject(error),
        )
      return (await poll(attempt, Boolean, { deadline: Date.now() + 10_000, every: 50 })) ?? read()
    }),
  )

  async function committedEndOf(topic: string, partition: number, end: bigint): Promise<bigint | undefined> {
    const id = `${topic}[${partition}]`
    let known = lastEnds.get(id)
    if (known?.end !== end) {
      known = { end, committed: connected((open) => committedEnd(open, { topic, partition }, end)) }
      lastEnds.set(id, known)
    }
    if ((await known.committed.catch(() => undefined)) === undefined) lastEnds.delete(id)
    return known.committed
  }

  return {
    async endOffsets(topic) {
      const { ends, hidden } = await endsWith(topic)
      if (hidden.has(topic)) throw new ForbiddenError(address, 'Describe', `topic ${topic}`)
      return ends.get(topic)
    },
    async committedEnds(topic, endOffsets) {
      const committed: Offsets = {}
      for (const [partition, end] of Object.entries(endOffsets)) {
        const offset = await committedEndOf(topic, Number(partition), end)
        if (offset === undefined) return undefined
        committed[Number(partition)] = offset
      }
      return committed
    },
    groupOffsets: (groupId) =>
      withAdmin(async (admin) => {
        const topics = await admin.fetchOffsets({ groupId }).catch((error: unknown) => {
          if (refusalIn(error) === 'GROUP_AUTHORIZATION_FAILED')
            throw new ForbiddenError(address, 'Describe', `group ${groupId}`)
          // A coordinator that is still starting proves no progress, and the caller asks again.
          if (/coordinator/i.test(messageOf(error))) return []
          throw error
        })
        return new Map(topics.map(({ topic, partitions }) => [topic, byPartition(partitions)]))
      }),
    brokerSettings: (configNames) =>
      withAdmin(async (admin) => {
        const { ConfigResourceTypes } = (await import('./kafkajs.js')).default
        const name = String((await admin.describeCluster()).brokers[0]?.nodeId)
        const resources = [{ type: ConfigResourceTypes.BROKER, name, configNames }]
        const described = await admin
          .describeConfigs({ resources, includeSynonyms: false })
          .catch((error: unknown) => (refusalIn(error) ? undefined : Promise.reject(error)))
        const entries = described?.resources[0]?.configEntries
        return (
          entries &&
          Object.fromEntries(entries.map(({ configName, configValue }) => [configName, configValue]))
        )
      }),
    clear: () =>
      withAdmin(async (admin) => {
        // A topic takes its committed offsets with it, so groups need no deleting.
        const topics = (await admin.listTopics()).filter((topic) => topic !== '__consumer_offsets')
        if (topics.length > 0) await admin.deleteTopics({ topics, timeout: 30_000 })
      }),
    close,
  }
}
