import type { KafkaClient, Offsets } from '../../clients/kafka.js'
import { recent } from '../../clients/poll.js'
import type { Settings } from '../../config/options.js'
import type { TableId } from '../../model/table-id.js'
import { everyTable } from '../../stores/postgres/describe.js'
import { topicOf } from '../debezium/settings.js'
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
  /** Of every captured table, and up to a few seconds old. */
  recentEnds(): Promise<TopicEnd[]>
}

const endsMaxAge = 4000

/** `captured` gives the topics to which the connector sends a table: none, if it leaves the table out. */
export function openTopics(
  ends: Ends,
  client: KafkaClient,
  captured: Topics['of'],
  connector: Settings,
): Topics {
  const topics: Topics = {
    client,
    async of(table) {
      const { topic } = ends.optionsOf(table)
      if (topic) return [topic]
      const routed = await captured(table)
      return routed.length > 0 ? routed : [topicOf(connector, table)]
    },
    async endsOf(tables) {
      const named = await Promise.all(
        tables.map(async (table) => (await topics.of(table)).map((topic) => ({ table, topic }))),
      )
      return Promise.all(
        named.flat().map(async (end) => ({ ...end, endOffsets: await client.endOffsets(end.topic) })),
      )
    },
    recentEnds: recent(async () => {
      // The broker may refuse us the topic of a table that the connector leaves out.
      const all = await everyTable(ends.source)
      const routed = await Promise.all(all.map(captured))
      return (await topics.endsOf(all.filter((_, at) => routed[at]?.length))).filter(hasRecords)
    }, endsMaxAge),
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
