import { connectClient } from '../clients/connect.js'
import { kafkaClient } from '../clients/kafka.js'
import { type ObjectStore, openObjectStore } from '../clients/object-store.js'
import { poll } from '../clients/poll.js'
import type { Endpoints, Progress, Settings, TableOptions } from '../config/options.js'
import { namesTable, optionsFor, targetName } from '../config/tables.js'
import { qualified, type TableId } from '../model/table-id.js'
import { openPostgres } from '../stores/postgres/catalog.js'
import { type Barrier, createBarrier, type Passage, type WatchedWriter } from '../sync/barrier.js'
import { opaqueRouting, topicOf } from '../sync/connector-settings.js'
import { markerObstacle } from '../sync/marker-safety.js'
import { batchProbe, type ProbeSources, progressProbe } from '../sync/writer-stage.js'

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
}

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

  const barrier = createBarrier({
    db,
    kafka,
    connector,
    connectorState: () => connectClient(addresses.connect).state(addresses.connect.connector),
    topicOf: (table) => optionsFor(tables, table, db.schema).topic ?? topicOf(connector, table),
    writers: writers.map(watch),
    obstacle: obstacleTo(addresses, connector, writers),
    signal,
  })

  const opaque = opaqueRouting(connector)
  return {
    ...barrier,
    async firstCommits(wanted, deadline) {
      const { topics } = await barrier.pass({ tables: wanted, deadline, kafkaOnly: true })
      const continuous = writers.filter(({ launch }) => !launch).map(watch)
      await Promise.all(continuous.map((writer) => firstCommit(writer, topics, deadline, signal)))
    },
    async obstacle(wanted) {
      // The end of a guessed topic would prove nothing.
      const unknown = opaque && wanted.find((table) => !optionsFor(tables, table, db.schema).topic)
      if (!unknown) return barrier.obstacle(wanted)
      return `the connector's ${opaque} chooses the topics, and tables.${unknown.name} has no \`topic\``
    },
  }
}

async function firstCommit(
  { carries, probe }: WatchedWriter,
  topics: Passage['topics'],
  deadline: number,
  signal: AbortSignal,
): Promise<void> {
  const ends = topics.flatMap(({ endOffsets = {}, ...end }) =>
    carries(end.table) && Object.values(endOffsets).some(Boolean) ? [{ ...end, endOffsets }] : [],
  )
  if (!probe || ends.length === 0) return
  const look = () => Promise.all(ends.map(probe))
  await poll(look, (looks) => signal.aborted || looks.some(({ passed }) => passed), { deadline, every: 100 })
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
