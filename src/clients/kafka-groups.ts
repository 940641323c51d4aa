import { asAdmin } from './kafka.js'
import { type KafkaAddress, withKafka } from './kafka-connection.js'
import { poll } from './poll.js'

/** Removes every group's members. A killed consumer would hold its partitions until its session ends, in 45 s. */
export function dismissConsumers(address: KafkaAddress): Promise<void> {
  return withKafka(address, async (connection) => {
    const [admin, cluster] = await Promise.all([connection.admin(), connection.cluster()])
    async function dismiss(): Promise<void> {
      const ids = (await admin.listGroups()).groups.map(({ groupId }) => groupId)
      if (ids.length === 0) return
      await cluster.refreshMetadata()
      for (const { groupId, members } of (await admin.describeGroups(ids)).groups) {
        const coordinator = await cluster.findGroupCoordinator({ groupId })
        for (const { memberId } of members) await coordinator.leaveGroup({ groupId, memberId })
      }
    }
    await connection.answer(dismiss())
  })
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
  await withKafka(address, async (connection) => {
    const admin = await connection.admin()
    const answers = () =>
      connection.answer(admin.fetchOffsets({ groupId: 'vitest-cdc' }).catch(() => undefined))
    return poll(answers, Boolean, { deadline })
  })
}
