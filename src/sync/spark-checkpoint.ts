import type { Offsets } from '../clients/kafka.js'
import { joinPath, type ObjectStore } from '../clients/object-store.js'

/**
 * How far Structured Streaming has committed in a topic: one answer for each query that reads it.
 * The store is a query's checkpoint, or a folder of them.
 */
export async function sparkPositions(store: ObjectStore, topic: string): Promise<Offsets[]> {
  const { folders } = await store.children('')
  const queries = folders.includes('offsets') ? [''] : folders
  const positions = await Promise.all(queries.map((query) => positionOf(store, query, topic)))
  return positions.filter((position) => position !== undefined)
}

async function positionOf(store: ObjectStore, query: string, topic: string): Promise<Offsets | undefined> {
  const offsetsOfLast = async (log: 'commits' | 'offsets'): Promise<Offsets | undefined> => {
    const { objects } = await store.children(joinPath(query, log))
    const batches = objects.flatMap(({ path }) => /(?:^|\/)(\d+)$/.exec(path)?.[1] ?? []).map(Number)
    if (batches.length === 0) return undefined
    const file = await store.read(joinPath(query, 'offsets', String(Math.max(...batches))))
    return file && offsetsIn(file.toString(), topic)
  }
  // Spark writes `offsets/` before a batch, so it shows only that the query reads the topic.
  return (await offsetsOfLast('commits')) ?? ((await offsetsOfLast('offsets')) && {})
}

/** After a version and a line of settings comes a line for each source, Kafka's as JSON. */
function offsetsIn(file: string, topic: string): Offsets | undefined {
  const sources = file.split('\n').slice(2)
  const offsets: Offsets = {}
  for (const line of sources.filter((source) => source.startsWith('{'))) {
    const partitions: Record<string, number> = JSON.parse(line)[topic] ?? {}
    for (const [partition, offset] of Object.entries(partitions)) {
      const known = offsets[Number(partition)]
      if (known === undefined || offset < known) offsets[Number(partition)] = BigInt(offset)
    }
  }
  return Object.keys(offsets).length > 0 ? offsets : undefined
}
