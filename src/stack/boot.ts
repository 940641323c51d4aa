import { during } from '../clients/activity.js'
import { connectClient } from '../clients/connect.js'
import { awaitCoordinator, dismissConsumers } from '../clients/kafka-groups.js'
import { type CdcOptions, type ConnectSettings, type Settings, stepsOf } from '../config/options.js'
import { CdcError, messageOf } from '../model/errors.js'
import { qualified } from '../model/table-id.js'
import { topicPrefix } from '../pipeline/debezium/settings.js'
import { faultsOn } from '../pipeline/outages.js'
import { barrierOver, type WriterFacts } from '../pipeline/through-kafka.js'
import { openPostgres } from '../stores/postgres/catalog.js'
import { listParents } from '../stores/postgres/describe.js'
import { additionsTo, type Connector, readConnector } from './connector.js'
import { runInit } from './init/run.js'
import { extensionsIn, readScripts } from './init/scripts.js'
import type { Lease } from './lease.js'
import { makePlan, writersOf } from './make-plan.js'
import type { PlannedWriter, StackPlan } from './plan.js'
import { ownRowSnapshots, unusualFolders } from './reference.js'
import { runtimeChoice } from './runtimes.js'
import { addressVariables } from './services/endpoints.js'
import { inDatabase } from './services/postgres.js'
import type { RunningPipeline } from './session.js'
import { capturedRoutes, createTopics, streamerTargets } from './topics.js'
import { progressOf } from './writer-progress.js'

export interface BootRequest {
  options: CdcOptions
  root: string
  /** Called once the options are known to be sound. */
  lease(): Promise<Lease>
  progress(message: string): void
  signal: AbortSignal
}

/** How long a snapshot may go without progress. */
const snapshotPatience = 120_000
const firstCommitWithin = 60_000

/** Brings a stack, new or warm, to a clean start: `init` run, the connector streaming, the writers started. */
export async function boot({
  options,
  root,
  lease,
  progress,
  signal,
}: BootRequest): Promise<RunningPipeline> {
  const started = Date.now()
  const { tables = {} } = options
  const connector = await readConnector(options.connector, root)
  const scripts = await readScripts(stepsOf(options.init), root)
  const plan = await makePlan(options, root, topicPrefix(connector.settings) ?? '', extensionsIn(scripts))
  const choice = runtimeChoice(options)

  const { control } = await lease()
  const begun = await during('starting Postgres', () => control.begin(plan, choice, { ...process.env }))
  const { checkpoints, kept } = begun
  // At worst, a member that stays costs its successor a wait.
  if (kept.includes('kafka')) await dismissConsumers({ brokers: [begun.outside.kafka] }).catch(() => {})

  const url = begun.outside.postgres
  const captured = connector.settings['database.dbname']
  const { source, others } = await runInit({
    options,
    scripts,
    root,
    url,
    captured,
    psql: control.sql,
    signal,
  })
  if (others.length > 0) {
    progress(`the source is the database ${source}, so the tables of ${others.join(', ')} are not checked`)
  }
  const { snapshots, folders } = await referenceNeeds(inDatabase(url, source), connector, plan)
  const { outside, inside } = await control.settle({
    ...plan,
    postgres: { ...plan.postgres, database: source },
    folders: bySchema(folders),
  })
  const added = { ...additionsTo(connector, plan, inside), ...snapshots }
  const settings = { ...connector.settings, ...added }

  const theirs = plan.writers.filter(({ reference }) => !reference)
  const routes = theirs.length > 0 ? await capturedRoutes(outside.postgres, settings, tables) : []
  const describe = async (writer: PlannedWriter, index: number): Promise<WriterFacts> => {
    const variables = { ...addressVariables(outside, plan), CDC_CHECKPOINT: checkpoints[writer.name] ?? '' }
    return {
      name: writer.name,
      tables: writer.tables ?? (writer.streamer && Object.keys(streamerTargets([writer], routes))),
      progress: await progressOf(writer, writersOf(options)[index]?.progress, root, variables),
      launch: writer.mode === 'batch' ? () => control.runBatch(writer.name) : undefined,
    }
  }
  const writers = await Promise.all(plan.writers.map(describe))

  const addresses = {
    source: outside.postgres,
    lake: plan.lake,
    s3: outside.s3,
    kafka: { brokers: [outside.kafka] },
    connect: { url: outside.connect, connector: connector.name },
    services: outside.services,
    targets: {
      ...Object.fromEntries(folders.map((table) => [qualified(table), table.folder])),
      ...streamerTargets(plan.writers, routes),
    },
    connector: settings,
    access: 'own' as const,
  }
  const barrier = barrierOver({ addresses, connector: settings, writers, tables, signal })
  const stream = async () => {
    await during('starting Kafka, Connect and MinIO', control.servicesReady)
    await post(addresses.connect, settings)
    const { passed, stages } = await barrier.pass({ tables: [], patience: snapshotPatience })
    const last = stages.at(-1)
    if (!passed) throw new CdcError(`The connector is not streaming: ${last?.stage} ${last?.detail}.`)
    if (theirs.length === 0) return
    const topics = [
      ...routes.map(({ topic }) => topic),
      ...theirs.flatMap(({ streamer }) => streamer?.topic ?? []),
    ]
    await Promise.all([
      createTopics(addresses.kafka, settings, topics),
      awaitCoordinator(addresses.kafka, Date.now() + firstCommitWithin),
    ])
    await during('starting the writers', () => control.startWriters('user'))
    const carried = routes.map(({ table }) => table)
    await during("waiting for the writers' first commits", () =>
      barrier.firstCommits(carried, Date.now() + firstCommitWithin),
    )
  }
  await Promise.all([stream(), during('starting Spark', () => control.startWriters('reference'))])

  const reused = kept.length > 0 ? `, reusing ${kept.join(', ')}` : ''
  progress(`ready in ${((Date.now() - started) / 1000).toFixed(1)} s${reused}`)
  const facts = {
    runtime: (await control.status()).runtime,
    versions: plan.versions,
    connector: { given: connector.settings, added },
  }
  const faults = faultsOn({ control, plan, writers, addresses, barrier, connector: settings, tables })
  return { addresses, barrier, faults, facts }
}

/** What the reference's connector and writer, where they run, must be told of the source's tables. */
async function referenceNeeds(source: string, { isReference, settings }: Connector, { writers }: StackPlan) {
  const db = openPostgres(source)
  const [schemas, parents] = await Promise.all([db.listSchemas(), db.withClient(listParents)]).finally(
    db.close,
  )
  const setsSnapshots = isReference && !settings['snapshot.select.statement.overrides']
  const writes = writers.some(({ reference }) => reference)
  return {
    snapshots: ownRowSnapshots(setsSnapshots ? parents : []),
    folders: unusualFolders(writes ? schemas.flatMap(({ tables }) => tables) : []),
  }
}

function bySchema(folders: ReturnType<typeof unusualFolders>): StackPlan['folders'] {
  const namesIn = (schema: string) =>
    Object.fromEntries(
      folders.filter((table) => table.schema === schema).map(({ name, folder }) => [name, folder]),
    )
  return Object.fromEntries(folders.map(({ schema }) => [schema, namesIn(schema)]))
}

async function post(connect: ConnectSettings, settings: Settings): Promise<void> {
  try {
    await connectClient(connect).create(connect.connector, settings)
  } catch (error) {
    if (!/could not be found|Failed to find any class/.test(messageOf(error))) throw error
    throw new CdcError(`${messageOf(error)}\nCheck the class's name, or add its jar to \`connectPlugins\`.`)
  }
}
