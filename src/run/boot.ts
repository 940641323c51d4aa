import { existsSync } from 'node:fs'
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { connectClient } from '../clients/connect.js'
import type { CdcOptions, InitFunction, Progress } from '../config/options.js'
import { CdcError, messageOf } from '../model/errors.js'
import { additionsTo, readConnector } from '../stack/connector.js'
import { readScripts, scriptError } from '../stack/init.js'
import type { Lease } from '../stack/lease.js'
import { makePlan, type NamedWriter, writersOf } from '../stack/make-plan.js'
import type { RuntimeChoice } from '../stack/runtimes.js'
import { addressVariables, expand } from '../stack/services/endpoints.js'
import { openPostgres } from '../stores/postgres/catalog.js'
import { barrierOver, type WriterFacts } from './pipeline.js'
import type { RunningPipeline } from './session.js'

export interface BootRequest {
  options: CdcOptions
  root: string
  /** Called once the options are known to be sound. */
  lease(): Promise<Lease>
  progress(message: string): void
  signal: AbortSignal
}

const snapshotWithin = 600_000

/** Brings a stack, new or warm, to a clean start: `init` run, the connector streaming, the writers started. */
export async function boot({
  options,
  root,
  lease,
  progress,
  signal,
}: BootRequest): Promise<RunningPipeline> {
  const started = Date.now()
  const { init = [], tables = {} } = options
  const connector = await readConnector(options.connector, root)
  const plan = makePlan(options, root, connector.settings['topic.prefix'] ?? '')
  const scripts = typeof init === 'function' ? [] : await readScripts(init, root)
  const choice = runtimeChoice(options)

  const { control } = await lease()
  const { outside, inside, checkpoints, kept } = await control.begin(plan, choice, { ...process.env })
  const added = additionsTo(connector, plan, inside)
  const settings = { ...connector.settings, ...added }
  const describe = async (writer: NamedWriter): Promise<WriterFacts> => {
    const checkpoint = checkpoints[writer.name] ?? ''
    const variables = { ...addressVariables(outside, plan), CDC_CHECKPOINT: checkpoint }
    let declared = writer.progress
    if (declared && 'sparkCheckpoint' in declared) {
      const address = expand(declared.sparkCheckpoint, variables)
      const isOurs = address.startsWith(checkpoint) || address.includes('://')
      declared = { sparkCheckpoint: isOurs ? address : await emptiedCheckpoint(resolve(root, address)) }
    }
    return {
      name: writer.name,
      tables: writer.tables,
      progress: declared ?? usualProgress(writer, checkpoint),
      launch: writer.mode === 'batch' ? () => control.runBatch(writer.name) : undefined,
    }
  }
  const writers = await Promise.all(writersOf(options).map(describe))

  for (const script of scripts) {
    const complaint = await control.sql(script.sql)
    if (complaint !== undefined) throw scriptError(script, complaint)
  }
  if (typeof init === 'function') await runInit(init, outside.postgres)

  const addresses = {
    source: outside.postgres,
    lake: plan.lake,
    s3: outside.s3,
    kafka: { brokers: [outside.kafka] },
    connect: { url: outside.connect, connector: connector.name },
    services: outside.services,
    access: 'own' as const,
  }
  const barrier = barrierOver({ addresses, connector: settings, writers, tables, signal })
  const stream = async () => {
    await control.servicesReady()
    await connectClient(addresses.connect).create(connector.name, settings)
    const { passed, stages } = await barrier.pass({ tables: [], deadline: Date.now() + snapshotWithin })
    const last = stages.at(-1)
    if (!passed) throw new CdcError(`The connector is not streaming: ${last?.stage} ${last?.detail}.`)
    await control.startWriters('user')
  }
  await Promise.all([stream(), control.startWriters('reference')])

  const reused = kept.length > 0 ? `, reusing ${kept.join(', ')}` : ''
  progress(`ready in ${((Date.now() - started) / 1000).toFixed(1)} s${reused}`)
  const facts = {
    runtime: (await control.status()).runtime,
    versions: plan.versions,
    connector: { given: connector.settings, added },
  }
  return { addresses, barrier, facts }
}

function runtimeChoice(options: CdcOptions): RuntimeChoice {
  const choice = options.runtime ?? (process.env.CDC_RUNTIME || 'auto')
  if (choice === 'auto' || choice === 'containers' || choice === 'processes') return choice
  throw new CdcError(`CDC_RUNTIME is '${choice}'. Set it to auto, containers or processes.`)
}

function usualProgress(writer: NamedWriter, checkpoint: string): Progress | undefined {
  if (writer.streamer) return { streamerCheckpoint: true }
  // A batch job need not be a streaming query, so it may keep no checkpoint.
  return writer.command || writer.mode === 'batch' ? undefined : { sparkCheckpoint: checkpoint }
}

/** An earlier run's checkpoint would pass the barrier for records that this run has yet to write. */
async function emptiedCheckpoint(folder: string): Promise<string> {
  const mark = join(folder, '.vitest-cdc')
  await mkdir(folder, { recursive: true })
  if (!existsSync(mark) && (await readdir(folder)).length > 0) {
    throw new CdcError(
      `writer.progress: ${folder} holds files that no test run wrote, and each run needs it empty. ` +
        'Move them, or have the writer keep its checkpoint in $CDC_CHECKPOINT.',
    )
  }
  await rm(folder, { recursive: true })
  await mkdir(folder)
  await writeFile(mark, 'vitest-cdc empties this folder before each run.\n')
  return folder
}

async function runInit(init: InitFunction, url: string): Promise<void> {
  const db = openPostgres(url)
  try {
    await init({ url, query: (sql) => db.query(sql) })
  } catch (error) {
    throw new CdcError(`init failed. ${messageOf(error)}`, { cause: error })
  } finally {
    await db.close()
  }
}
