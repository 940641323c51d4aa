import type { Offsets } from '../../clients/kafka.js'
import { joinPath, type ObjectStore } from '../../clients/object-store.js'

type ByTopic = Map<string, Offsets>

/**
 * How far Structured Streaming has committed in each topic: one answer for each query that reads it.
 * The store is a query's checkpoint, or a folder of them.
 */
export async function sparkPositions(store: ObjectStore): Promise<(topic: string) => Offsets[]> {
  const { folders } = await store.children('')
  const queries = folders.includes('offsets') ? [''] : folders
  const positions = await Promise.all(queries.map((query) => positionsOf(store, query)))
  return (topic) => positions.map((query) => query.get(topic)).filter((position) => position !== undefined)
}

async function positionsOf(store: ObjectStore, query: string): Promise<ByTopic> {
  const lastIn = async (log: 'commits' | 'offsets'): Promise<number> => {
    const { objects } = await store.children(joinPath(query, log))
    const batches = objects.flatMap(({ path }) => /(?:^|\/)(\d+)$/.exec(path)?.[1] ?? []).map(Number)
    return Math.max(-1, ...batches)
  }
  const offsetsOf = async (batch: number): Promise<ByTopic> => {
    const file = batch < 0 ? undefined : await store.read(joinPath(query, 'offsets', String(batch)))
    return offsetsIn(file?.toString() ?? '')
  }
  const [committed, begun] = await Promise.all([lastIn('commits'), lastIn('offsets')])
  // Spark writes `offsets/` before a batch, so it shows only that the query reads the topic.
  const read = begun > committed ? [...(await offsetsOf(begun)).keys()] : []
  return new Map([...read.map((topic) => [topic, {}] as const), ...(await offsetsOf(committed))])
}

/** After a version and a line of settings comes a line for each source, Kafka's as JSON. */
function offsetsIn(file: string): ByTopic {
  const sources = file.split('\n').slice(2)
  const topics: ByTopic = new Map()
  for (const line of sources.filter((source) => source.startsWith('{'))) {
    for (const [topic, partitions] of Object.entries<unknown>(JSON.parse(line))) {
      // Another kind of source has numbers and text here.
      if (typeof partitions !== 'object' || !partitions) continue
      const offsets = topics.get(topic) ?? {}
      for (const [partition, offset] of Object.entries(partitions)) {
        const known = offsets[Number(partition)]
        if (!Number.isInteger(offset) || (known !== undefined && known <= offset)) continue
        offsets[Number(partition)] = BigInt(offset)
        topics.set(topic, offsets)
      }
    }
  }
  return topics
}
