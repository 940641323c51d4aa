import { connectClient } from '../clients/connect.js'
import { kafkaClient } from '../clients/kafka.js'
import { type ObjectStore, openObjectStore, type S3Settings } from '../clients/object-store.js'
import type { ConnectSettings, KafkaSettings, Progress, Settings, TableOptions } from '../config/options.js'
import { namesTable, optionsFor, targetName } from '../config/tables.js'
import type { TableId } from '../model/table-id.js'
import { openPostgres } from '../stores/postgres/catalog.js'
import { type Barrier, createBarrier, type WatchedWriter } from '../sync/barrier.js'
import { topicOf } from '../sync/connector-settings.js'
import { markerObstacle } from '../sync/marker-safety.js'
import { batchProbe, type ProbeSources, progressProbe } from '../sync/writer-stage.js'

/** Where a running pipeline is. Plain data, as Vitest's workers are sent it. */
export interface PipelineAddresses {
  source: string
  lake: string
  s3?: S3Settings
  kafka?: KafkaSettings
  connect?: ConnectSettings
  /** `host:port` of each of the user's `services`. */
  services: Record<string, string>
  /** `own`: the harness started it. */
  access: 'own' | 'writable' | 'read-only'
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

export function barrierOver({ addresses, connector, writers, tables, signal }: PipelineFacts): Barrier {
  const db = openPostgres(addresses.source)
  const kafka = kafkaClient(addresses.kafka)
  const stores = new Map<string, ObjectStore>()
  signal.addEventListener('abort', () => {
    void Promise.allSettled([db, kafka, ...stores.values()].map((client) => client.close()))
  })

  const sources: ProbeSources = {
    kafka,
    store(address) {
      const store = stores.get(address) ?? openObjectStore(address, addresses.s3)
      stores.set(address, store)
      return store
    },
    targetAddress(table) {
      const target = targetName(tables, table, db.schema)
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

  return createBarrier({
    db,
    kafka,
    connector,
    connectorState: () => connectClient(addresses.connect).state(addresses.connect.connector),
    topicOf: (table) => optionsFor(tables, table, db.schema).topic ?? topicOf(connector, table),
    writers: writers.map(watch),
    obstacle: obstacleTo(addresses, connector, writers),
    signal,
  })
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
