import type { Cluster } from 'kafkajs'
import { asAdmin, type KafkaAddress, kafkaFor } from './kafka.js'
import { poll } from './poll.js'

/** What kafkajs's types leave out of a broker. */
interface Coordinator {
  leaveGroup(member: { groupId: string; memberId: string }): Promise<unknown>
}

/** A consumer that was killed holds its partitions until its session ends, by default for 45 s. */
export async function dismissConsumers(address: KafkaAddress): Promise<void> {
  const kafka = await kafkaFor(address)
  const admin = kafka.admin()
  // kafkajs shows its coordinators to an assigner alone.
  let cluster: Cluster | undefined
  const { PartitionAssigners } = (await import('./kafkajs.js')).default
  const consumer = kafka.consumer({
    groupId: 'vitest-cdc',
    partitionAssigners: [
      (parts) => {
        cluster = parts.cluster
        return PartitionAssigners.roundRobin(parts)
      },
    ],
  })
  try {
    await Promise.all([admin.connect(), consumer.connect()])
    const ids = (await admin.listGroups()).groups.map(({ groupId }) => groupId)
    if (ids.length === 0) return
    for (const { groupId, members } of (await admin.describeGroups(ids)).groups) {
      const coordinator = (await cluster?.findGroupCoordinator({ groupId })) as Coordinator | undefined
      for (const { memberId } of members) await coordinator?.leaveGroup({ groupId, memberId })
    }
  } finally {
    await Promise.all([admin.disconnect(), consumer.disconnect()])
  }
}

/** Moves a group whose consumers have ended back to the start of each topic that it has read. */
export async function rewindGroup(address: KafkaAddress, groupId: string): Promise<void> {
  await dismissConsumers(address)
  await asAdmin(address, async (admin) => {
    for (const { topic } of await admin.fetchOffsets({ groupId })) {
      const partitions = (await admin.fetchTopicOffsets(topic)).map(({ partition, low }) => ({
        partition,
        offset: low,
      }))
      await admin.setOffsets({ groupId, topic, partitions })
    }
  })
}

/** A new broker starts its coordinator on first use, and refuses that first consumer meanwhile. */
export async function awaitCoordinator(address: KafkaAddress, deadline: number): Promise<void> {
  await asAdmin(address, (admin) => {
    const answers = () => admin.fetchOffsets({ groupId: 'vitest-cdc' }).catch(() => undefined)
    return poll(answers, Boolean, { deadline })
  })
}
