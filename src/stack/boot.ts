import { during } from '../clients/activity.js'
import { type CdcOptions, stepsOf } from '../config/options.js'
import { openEnds, type Pipeline } from '../pipeline/pipeline.js'
import { postgresStage } from '../pipeline/postgres/stage.js'
import { runInit } from './init/run.js'
import { extensionsIn, readScripts } from './init/scripts.js'
import type { Lease } from './lease.js'
import { makePlan } from './make-plan.js'
import { kindOf } from './pipelines/all.js'
import type { RunningStack } from './pipelines/kind.js'
import { runtimeChoice } from './runtimes.js'
import { inDatabase } from './services/postgres.js'

export interface BootRequest {
  options: CdcOptions
  root: string
  /** Called once the options are known to be sound. */
  lease(): Promise<Lease>
  progress(message: string): void
  /** The pipeline's connections close when it aborts. */
  signal: AbortSignal
}

/** Brings a stack, new or warm, to a clean start: `init` has run, and the stages are under way. */
export async function boot({ options, root, lease, progress, signal }: BootRequest): Promise<Pipeline> {
  const started = Date.now()
  const kind = await kindOf(options, root)
  const scripts = await readScripts(stepsOf(options.init), root)
  const plan = await makePlan(options, root, kind, extensionsIn(scripts))
  const choice = runtimeChoice(options)

  const { control, folder } = await lease()
  const begun = await during('starting Postgres', () => control.begin(plan, choice, { ...process.env }))
  const url = begun.outside.postgres
  const { source: database, others } = await runInit({
    options,
    scripts,
    root,
    url,
    captured: kind.database,
    psql: control.sql,
    signal,
  })
  plan.postgres.database = database

  const settle: RunningStack['settle'] = async (changes = {}) => {
    const addresses = await control.settle({ ...plan, ...changes })
    await during(`starting ${plan.parts.join(', ')}`, control.servicesReady)
    return addresses
  }
  const open: RunningStack['open'] = ({ outside }, { targets, ...endpoints } = {}) => {
    const target = outside.target ?? plan.lake
    const s3 = plan.parts.includes('minio') ? outside.s3 : undefined
    return openEnds(
      {
        endpoints: {
          source: outside.postgres,
          target,
          lake: target,
          s3,
          ...endpoints,
          services: outside.services,
        },
        access: 'own',
        tables: options.tables ?? {},
        schemas: options.schemas,
        targets,
        otherDatabases: others,
      },
      signal,
    )
  }
  const source = inDatabase(url, database)
  const { ends, stages, connector } = await kind.start({
    ...begun,
    control,
    folder,
    plan,
    source,
    settle,
    open,
    signal,
  })

  const reused = begun.kept.length > 0 ? `, reusing ${begun.kept.join(', ')}` : ''
  progress(`ready in ${((Date.now() - started) / 1000).toFixed(1)} s${reused}`)
  return {
    ...ends,
    stages: [postgresStage(ends), ...stages],
    services: control,
    facts: { runtime: (await control.status()).runtime, versions: kind.versionsIn(plan.versions), connector },
  }
}
