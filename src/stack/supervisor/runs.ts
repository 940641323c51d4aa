import { randomBytes } from 'node:crypto'
import { rm } from 'node:fs/promises'
import { connectClient } from '../../clients/connect.js'
import { kafkaClient } from '../../clients/kafka.js'
import { createBucket, emptyBucket } from '../../clients/s3.js'
import { CdcError } from '../../model/errors.js'
import type { StackPlan } from '../plan.js'
import type { Runtime } from '../service.js'
import { describeServices } from '../services/all.js'
import { type Endpoints, endpointsOf } from '../services/endpoints.js'
import { database, psqlCommand } from '../services/postgres.js'
import { tellWriter } from '../services/writer.js'
import { fingerprint } from './fingerprint.js'
import type { Fleet } from './fleet.js'

export interface Begun {
  outside: Endpoints
  inside: Endpoints
  /** Where each writer is told to keep its checkpoint. */
  checkpoints: Record<string, string>
  /** The services that were running already. */
  kept: string[]
}

/** The steps of one run on the stack, in their order. */
export interface Runs {
  /** Clears what an earlier run left and starts the services. Resolves once there is an empty database. */
  begin(plan: StackPlan): Promise<Begun>
  /** Resolves with psql's complaint, if it has one. */
  sql(script: string): Promise<string | undefined>
  /** Resolves once a connector can be posted. */
  servicesReady(): Promise<void>
  /** Starts the reference writers, which need no topic yet, or the user's, which may. */
  startWriters(whose: 'reference' | 'user'): Promise<void>
  runBatch(writer: string): Promise<void>
}

export function createRuns(runtime: Runtime, fleet: Fleet): Runs {
  const { site } = runtime
  const secrets = { postgres: randomBytes(12).toString('hex'), minio: randomBytes(12).toString('hex') }
  let current: { plan: StackPlan; outside: Endpoints } | undefined
  let ready: Promise<unknown> = Promise.resolve()

  /** Stops everything that writes. A service that will not do so quietly is ended, and starts afresh. */
  async function quieten({ writers }: StackPlan, outside: Endpoints): Promise<void> {
    const connect = connectClient({ url: outside.connect })
    const forgetConnectors = async () => Promise.all((await connect.names()).map(connect.forget))
    const orEnd = async (name: string, quietly: () => Promise<unknown>) =>
      fleet.isReady(name) && quietly().catch(() => fleet.stop(name))
    await Promise.all([
      orEnd('connect', forgetConnectors),
      ...writers.map(
        ({ name, reference }) => reference && orEnd(name, () => tellWriter(fleet.service(name), 'stop')),
      ),
    ])
  }

  async function clear({ buckets, writers }: StackPlan, outside: Endpoints): Promise<void> {
    const kafka = kafkaClient({ brokers: [outside.kafka] })
    const folders = writers.map(({ name }) => site.checkpoint(name)).filter((path) => path.startsWith('/'))
    await Promise.all([
      fleet.isReady('kafka') && kafka.clear().finally(kafka.close),
      ...buckets.map(async (bucket) => {
        if (!fleet.isReady('minio')) return
        await createBucket(outside.s3, bucket)
        await emptyBucket(outside.s3, bucket)
      }),
      ...folders.map((folder) => rm(folder, { recursive: true, force: true })),
    ])
  }

  async function startServices(plan: StackPlan, outside: Endpoints): Promise<void> {
    const buckets = async () => {
      await fleet.start('minio')
      await Promise.all(plan.buckets.map((bucket) => createBucket(outside.s3, bucket)))
    }
    const extras = async () => {
      await Promise.all([buckets(), fleet.start('kafka')])
      await Promise.all(Object.keys(plan.services).map(fleet.start))
    }
    await Promise.all([extras(), fleet.start('connect')])
  }

  async function sql(script: string, name?: string): Promise<string | undefined> {
    const postgres = fleet.service('postgres')
    const { succeeded, output } = await runtime.exec(postgres, psqlCommand(postgres, name), script)
    return succeeded ? undefined : output
  }

  return {
    async begin(plan) {
      const services = await describeServices(site, plan, secrets)
      runtime.check(services)
      const described = services.map(async (service) => ({
        service,
        fingerprint: await fingerprint(service, plan),
      }))
      const earlier = current
      const outside = await endpointsOf(site, plan, secrets, 'outside')
      current = { plan, outside }
      if (earlier) await quieten(earlier.plan, earlier.outside)
      await fleet.replace(await Promise.all(described))
      const kept = services.map(({ name }) => name).filter(fleet.isReady)

      // The slowest to start goes first. Its failure is reported as a death, or by `startWriters`.
      for (const { name, reference } of plan.writers) if (reference) fleet.start(name).catch(() => {})
      ready = clear(plan, outside).then(() => startServices(plan, outside))
      ready.catch(() => {})
      await fleet.start('postgres')
      const complaint = await sql(`CREATE DATABASE ${database}`, 'postgres')
      if (complaint) throw new CdcError(`Cannot create the database: ${complaint}`)

      const checkpoints = Object.fromEntries(plan.writers.map(({ name }) => [name, site.checkpoint(name)]))
      return { outside, inside: await endpointsOf(site, plan, secrets, 'inside'), checkpoints, kept }
    },
    sql: (script) => sql(script),
    async servicesReady() {
      await ready
    },
    async startWriters(whose) {
      const starting = current?.plan.writers.map(async ({ name, mode, reference }) => {
        if (mode === 'batch' || (reference ? 'reference' : 'user') !== whose) return
        await Promise.all([ready, fleet.start(name)])
        if (reference) await tellWriter(fleet.service(name), 'start')
      })
      await Promise.all(starting ?? [])
    },
    runBatch: fleet.run,
  }
}
