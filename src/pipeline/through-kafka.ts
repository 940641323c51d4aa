import { connectClient } from '../clients/connect.js'
import { kafkaClient } from '../clients/kafka.js'
import { type ObjectStore, openObjectStore } from '../clients/object-store.js'
import { recent } from '../clients/poll.js'
import type { Endpoints, Progress, Settings, TableOptions } from '../config/options.js'
import { namesTable, optionsFor, targetName } from '../config/tables.js'
import { qualified, type TableId } from '../model/table-id.js'
import { openPostgres } from '../stores/postgres/catalog.js'
import { type Barrier, createBarrier, hasRecords, type WatchedWriter } from './barrier.js'
import { capturedTables, captures } from './debezium/capture.js'
import { deliveryObstacle, markerObstacle, sourceObstacle } from './debezium/marker-safety.js'
import { heartbeatTopic, opaqueRouting, slotName, topicOf, transactionTopic } from './debezium/settings.js'
import { openSlot } from './postgres/slot.js'
import { awaitStage } from './wait.js'
import { batchProbe, type ProbeSources, progressProbe } from './writer/probes.js'

/** Where a running pipeline is. Plain data, as Vitest's workers are sent it. */
export interface PipelineAddresses extends Endpoints {
  /** The lake tables that the writers' own settings name, by `schema.table`. */
  targets?: Record<string, string>
  /** The connector's settings, as it runs. */
  connector?: Settings
  /** `own`: the harness started it. */
  access: 'own' | 'writable' | 'read-only'
}

/** The part that users see. */
export function endpointsIn({ access, targets, connector, ...endpoints }: PipelineAddresses): Endpoints {
  return endpoints
}

export interface WriterFacts {
  name: string
  tables?: string[]
  progress?: Progress
  /** Runs a batch writer once. */
  launch?: () => Promise<void>
}

export interface PipelineFacts {
  addresses: PipelineAddresses & Required<Pick<PipelineAddresses, 'kafka' | 'connect'>>
  connector: Settings
  writers: WriterFacts[]
  tables: Record<string, TableOptions>
  /** Aborts when a service dies or the run ends, and closes the barrier's connections. */
  signal: AbortSignal
}

/** The table's name below the lake, or its whole address. */
export function targetNameOf(
  { targets }: Pick<PipelineAddresses, 'targets'>,
  tables: Record<string, TableOptions>,
  table: TableId,
  ownSchema: string,
): string {
  const declared = optionsFor(tables, table, ownSchema).target
  return declared ?? targets?.[qualified(table)] ?? targetName(tables, table, ownSchema)
}

export interface PipelineBarrier extends Barrier {
  /**
   * Waits until each continuous writer has committed one table's records, so that no test pays for its start.
   * One that has not by the deadline is left for the tests to report as lagging.
   */
  firstCommits(tables: TableId[], deadline: number): Promise<void>
  /** Every table of which changes reach Kafka. */
  carried(): Promise<TableId[]>
}

const obstacleMaxAge = 10_000

export function barrierOver({
  addresses,
  connector,
  writers,
  tables,
  signal,
}: PipelineFacts): PipelineBarrier {
  const db = openPostgres(addresses.source)
  const kafka = kafkaClient(addresses.kafka)
  const stores = new Map<string, ObjectStore>()
  signal.addEventListener('abort', () => {
    void Promise.allSettled([db, kafka, ...stores.values()].map((client) => client.close()))
  })

  const endpoints = endpointsIn(addresses)
  const sources: ProbeSources = {
    kafka,
    question({ table, ...end }) {
      const name = table.schema === db.schema ? table.name : qualified(table)
      return { ...end, table: name, endpoints }
    },
    store(address) {
      const store = stores.get(address) ?? openObjectStore(address, addresses.s3)
      stores.set(address, store)
      return store
    },
    targetAddress(table) {
      const target = targetNameOf(addresses, tables, table, db.schema)
      return /^\/|:\/\//.test(target) ? target : `${addresses.lake}/${target}`
    },
  }
  const watch = ({ name, tables: carried, progress, launch }: WriterFacts): WatchedWriter => {
    const probe = progress && progressProbe(progress, sources)
    return {
      name,
      carries: (table: TableId) => carried?.some((written) => namesTable(written, table, db.schema)) ?? true,
      probe: launch ? batchProbe(launch, probe) : probe,
    }
  }

  const captureOf = captures(db, connector)
  const carried = async () => (await capturedTables(db, connector)).map(({ table }) => table)

  async function topicsOf(table: TableId): Promise<string[]> {
    const declared = optionsFor(tables, table, db.schema).topic
    if (declared) return [declared]
    const { topics } = await captureOf(table)
    return topics.length > 0 ? topics : [topicOf(connector, table)]
  }

  /** On the harness's own broker, also those that cannot be told from the connector's settings. */
  async function dataTopics(): Promise<string[]> {
    const named = async () => (await Promise.all((await carried()).map(topicsOf))).flat()
    const topics = new Set(await (addresses.access === 'own' ? kafka.topics() : named()))
    const others = [heartbeatTopic(connector), transactionTopic(connector)]
    return [...topics].filter((topic) => !topic.startsWith('__') && !others.includes(topic))
  }

  async function obstacle(): Promise<string | undefined> {
    const found = obstacleTo(addresses, connector, writers) ?? (await sourceObstacle(db))
    // The harness's own broker creates topics, and its connector drops markers.
    return found ?? (addresses.access === 'own' ? undefined : deliveryObstacle(connector, kafka))
  }

  const watched = writers.map(watch)
  const barrier = createBarrier({
    slot: openSlot(db, slotName(connector)),
    kafka,
    connectorState: () => connectClient(addresses.connect).state(addresses.connect.connector),
    carried,
    topicsOf,
    dataTopics,
    captureGap: (table) => captureOf(table).then(({ filtered, unpublished }) => filtered ?? unpublished),
    targetOf: (table) => sources.store(sources.targetAddress(table)),
    writers: watched,
    obstacle: recent(obstacle, obstacleMaxAge),
    signal,
  })

  const opaque = opaqueRouting(connector)
  return {
    ...barrier,
    carried,
    async firstCommits(wanted, deadline) {
      const { topics } = await barrier.pass({ tables: wanted, deadline, kafkaOnly: true })
      const waits = watched.map(async ({ name, carries, probe }) => {
        const ends = topics.filter(hasRecords).filter(({ table }) => carries(table))
        if (!probe || probe.runs || ends.length === 0) return
        const look = async () => {
          const looks = await Promise.all(ends.map(probe.look))
          return { passed: signal.aborted || looks.some(({ passed }) => passed), detail: 'has yet to commit' }
        }
        await awaitStage({ name, look }, { deadline })
      })
      await Promise.all(waits)
    },
    async obstacle(wanted) {
      // The end of a guessed topic would prove nothing.
      const unknown = opaque && wanted.find((table) => !optionsFor(tables, table, db.schema).topic)
      if (!unknown) return barrier.obstacle(wanted)
      return `the connector's ${opaque} chooses the topics, and tables.${unknown.name} has no \`topic\``
    },
  }
}

function obstacleTo({ access }: PipelineAddresses, connector: Settings, writers: WriterFacts[]) {
  if (access === 'read-only') return 'the source is not declared `writable`, so no marker may be sent'
  if (writers.length === 0) return '`attach` has no `writer`'
  const readsNamedTopics = ({ tables, progress }: WriterFacts) =>
    tables !== undefined || (progress !== undefined && 'streamerCheckpoint' in progress)
  return markerObstacle(connector, writers.every(readsNamedTopics))
}

/** For a pipeline of which only the two ends are known. */
export function noBarrier(reason: string): Barrier {
  return {
    obstacle: async () => reason,
    pass: async () => ({ passed: false, stages: [], topics: [] }),
    ignores: async () => undefined,
  }
}
