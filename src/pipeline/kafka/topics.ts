import type { KafkaClient, Offsets } from '../../clients/kafka.js'
import { recent } from '../../clients/poll.js'
import type { TableId } from '../../model/table-id.js'
import { everyTable } from '../../stores/postgres/describe.js'
import type { Ends } from '../pipeline.js'
import type { LogEnd } from '../stage.js'

/** The end of a topic that has records. */
export type TopicEnd = Required<LogEnd>

/** The source tables' topics. */
export interface Topics {
  client: KafkaClient
  of(table: TableId): Promise<string[]>
  /** Their high watermarks. */
  endsOf(tables: TableId[]): Promise<LogEnd[]>
  /** Of every table, and up to a few seconds old. */
  recentEnds(): Promise<TopicEnd[]>
}

const endsMaxAge = 4000

/** `routed` gives a table's topics, where the options do not. */
export function openTopics(ends: Ends, client: KafkaClient, routed: Topics['of']): Topics {
  const topics: Topics = {
    client,
    async of(table) {
      const { topic } = ends.optionsOf(table)
      return topic ? [topic] : routed(table)
    },
    async endsOf(tables) {
      const named = await Promise.all(
        tables.map(async (table) => (await topics.of(table)).map((topic) => ({ table, topic }))),
      )
      return Promise.all(
        named.flat().map(async (end) => ({ ...end, endOffsets: await client.endOffsets(end.topic) })),
      )
    },
    recentEnds: recent(
      async () => (await topics.endsOf(await everyTable(ends.source))).filter(hasRecords),
      endsMaxAge,
    ),
  }
  return topics
}

export function hasRecords(end: LogEnd): end is TopicEnd {
  return Object.values(end.endOffsets ?? {}).some((offset) => offset > 0n)
}

export function offsetsText(offsets: Offsets): string {
  const all = Object.values(offsets)
  return all.length === 1 ? `offset ${all[0]}` : `offsets ${all.join(', ')}`
}

export const sum = (counts: bigint[]): bigint => counts.reduce((total, count) => total + count, 0n)
