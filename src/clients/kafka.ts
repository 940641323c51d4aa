import type { Admin, Kafka, SASLOptions } from 'kafkajs'
import { CdcError, messageOf } from '../model/errors.js'
import { readTls, type TlsFiles } from './tls.js'

export interface KafkaAddress {
  brokers: string[]
  tls?: TlsFiles
  sasl?: { mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512'; username: string; password: string }
}

/** The next offset of each partition. */
export type Offsets = Record<number, bigint>

export interface KafkaClient {
  /** Undefined when there is no such topic. */
  endOffsets(topic: string): Promise<Offsets | undefined>
  groupOffsets(group: string, topic: string): Promise<Offsets>
  /** Deletes every topic. */
  clear(): Promise<void>
  close(): Promise<void>
}

export async function kafkaFor({ brokers, tls, sasl }: KafkaAddress): Promise<Kafka> {
  const { Kafka, logLevel } = (await import('./kafkajs.js')).default
  return new Kafka({
    clientId: 'vitest-cdc',
    brokers,
    ssl: await readTls(tls),
    // kafkajs adds a function to it, which holds the password.
    sasl: sasl && ({ ...sasl } as SASLOptions),
    logLevel: logLevel.NOTHING,
    connectionTimeout: 10_000,
    retry: { initialRetryTime: 50, retries: 7 },
  })
}

async function connectAdmin(address: KafkaAddress): Promise<Admin> {
  const admin = (await kafkaFor(address)).admin()
  await admin.connect()
  return admin
}

/** On a connection of its own. */
export async function asAdmin<T>(address: KafkaAddress, use: (admin: Admin) => Promise<T>): Promise<T> {
  const admin = await connectAdmin(address)
  return use(admin).finally(admin.disconnect)
}

/** Connects on first use. */
export function kafkaClient(address: KafkaAddress): KafkaClient {
  let connection: Promise<Admin> | undefined

  async function close(): Promise<void> {
    const closing = connection
    connection = undefined
    await closing?.then((admin) => admin.disconnect()).catch(() => {})
  }

  async function withAdmin<T>(use: (admin: Admin) => Promise<T>): Promise<T> {
    try {
      connection ??= connectAdmin(address)
      return await use(await connection)
    } catch (error) {
      await close()
      if (error instanceof CdcError) throw error
      throw new CdcError(
        `Cannot use Kafka at ${address.brokers.join(', ')}: ${messageOf(error)}. Check its brokers, tls and sasl.`,
      )
    }
  }

  return {
    endOffsets: (topic) =>
      withAdmin(async (admin) => {
        if (!(await admin.listTopics()).includes(topic)) return undefined
        return byPartition(await admin.fetchTopicOffsets(topic))
      }),
    groupOffsets: (groupId, topic) =>
      withAdmin(async (admin) => {
        const [committed] = await admin.fetchOffsets({ groupId, topics: [topic] }).catch((error) => {
          // A coordinator that is still starting proves no progress, and the caller asks again.
          if (/coordinator/i.test(messageOf(error))) return []
          throw error
        })
        return byPartition(committed?.partitions.filter(({ offset }) => offset !== '-1') ?? [])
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

function byPartition(offsets: { partition: number; offset: string }[]): Offsets {
  return Object.fromEntries(offsets.map(({ partition, offset }) => [partition, BigInt(offset)]))
}
