import type { KafkaClient, Offsets } from '../clients/kafka.js'
import type { ObjectStore } from '../clients/object-store.js'
import { shared } from '../clients/poll.js'
import type { Progress, StageQuestion } from '../config/options.js'
import { CdcError, messageOf } from '../model/errors.js'
import type { TableId } from '../model/table-id.js'
import { streamerCheckpoint } from '../stores/hudi/checkpoint.js'
import { sparkPositions } from './spark-checkpoint.js'

export interface Look {
  passed: boolean
  detail: string
}

export interface TopicEnd {
  table: TableId
  topic: string
  endOffsets: Offsets
}

/** Answers whether a writer has committed a topic up to its end. */
export type WriterProbe = (end: TopicEnd) => Promise<Look>

export interface ProbeSources {
  kafka: KafkaClient
  /** For a stage of the user's own. */
  question(end: TopicEnd): StageQuestion
  store(address: string): ObjectStore
  targetAddress(table: TableId): string
}

export function offsetsText(offsets: Offsets): string {
  const all = Object.values(offsets)
  return all.length === 1 ? `offset ${all[0]}` : `offsets ${all.join(', ')}`
}

/** `unseen` says what to check when the writer shows no sign of the topic. */
function covers(positions: Offsets[], { topic, endOffsets }: TopicEnd, unseen: string): Look {
  if (positions.length === 0) return { passed: false, detail: `has not read ${topic}: ${unseen}` }
  for (const [partition, end] of Object.entries(endOffsets)) {
    for (const position of positions) {
      const at = position[Number(partition)] ?? 0n
      if (at >= end) continue
      return { passed: false, detail: `has committed ${at} of ${end} records of ${topic}[${partition}]` }
    }
  }
  return { passed: true, detail: offsetsText(endOffsets) }
}

/** Hudi Streamer writes its position as `topic,0:16,1:7`. */
function streamerPositions(checkpoint: string | undefined, topic: string): Offsets[] {
  const [name, ...partitions] = checkpoint?.split(',') ?? []
  if (name !== topic) return []
  const pairs = partitions.map((text) => text.split(':'))
  return [Object.fromEntries(pairs.map(([partition, offset = '0']) => [partition, BigInt(offset)]))]
}

export function progressProbe(progress: Progress, sources: ProbeSources): WriterProbe {
  if (typeof progress === 'function') {
    return async (end) => {
      const { topic, endOffsets } = end
      try {
        const passed = (await progress(sources.question(end))) === true
        return {
          passed,
          detail: passed ? offsetsText(endOffsets) : `its \`progress\` is not true for ${topic}`,
        }
      } catch (error) {
        throw new CdcError(`The writer's \`progress\` function threw: ${messageOf(error)}`)
      }
    }
  }
  if ('sparkCheckpoint' in progress) {
    const store = sources.store(progress.sparkCheckpoint)
    const unseen = `check its subscription, and that its checkpoint is in ${store.address}`
    return async (end) => covers(await sparkPositions(store, end.topic), end, unseen)
  }
  if ('consumerGroup' in progress) {
    const unseen = `the group ${progress.consumerGroup} has committed no offset`
    return async (end) => {
      const position = await sources.kafka.groupOffsets(progress.consumerGroup, end.topic)
      return covers(Object.keys(position).length > 0 ? [position] : [], end, unseen)
    }
  }
  return async (end) => {
    const store = sources.store(sources.targetAddress(end.table))
    const unseen = `no commit in ${store.address} has a checkpoint for it`
    return covers(streamerPositions(await streamerCheckpoint(store), end.topic), end, unseen)
  }
}

/** Launches a batch writer. Without a `progress` of its own, one whole run is taken to drain its input. */
export function batchProbe(launch: () => Promise<void>, progress?: WriterProbe): WriterProbe {
  const run = shared(launch)
  const drained = new Map<string, string>()
  return async (end) => {
    const detail = offsetsText(end.endOffsets)
    const look = async () => progress?.(end) ?? { passed: drained.get(end.topic) === detail, detail }
    const before = await look()
    if (before.passed) return before
    await run()
    if (!progress) {
      drained.set(end.topic, detail)
      return { passed: true, detail }
    }
    return look()
  }
}
