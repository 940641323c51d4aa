import { randomBytes } from 'node:crypto'
import { rm } from 'node:fs/promises'
import { connectClient } from '../../clients/connect.js'
import { kafkaClient } from '../../clients/kafka.js'
import { createBucket, emptyBucket } from '../../clients/s3.js'
import { CdcError } from '../../model/errors.js'
import type { OwnService, StackPlan } from '../plan.js'
import type { ExecResult, Runtime } from '../service.js'
import { describeServices } from '../services/all.js'
import { endpointsOf, type StackAddresses } from '../services/endpoints.js'
import { copySchemaCommand, defaultDatabase, psqlCommand } from '../services/postgres.js'
import { tellWriter } from '../services/writer.js'
import { fingerprint } from './fingerprint.js'
import type { Fleet } from './fleet.js'

export interface Begun {
  outside: StackAddresses
  /** Where each writer is told to keep its checkpoint. */
  checkpoints: Record<string, string>
  /** The services that were running already. */
  kept: string[]
}

/** The steps of one run on the stack, in their order. */
export interface Runs {
  /** Clears what an earlier run left and starts the services. Resolves once there is an empty database. */
  begin(plan: StackPlan): Promise<Begun>
  sql(script: string, database: string): Promise<ExecResult>
  /** Takes the plan as `init` has settled it, and starts the user's services, which are told the source's address. */
  settle(plan: StackPlan): Promise<Record<'outside' | 'inside', StackAddresses>>
  /** Gives the target's database the definitions of the source, or of the tables with these quoted names. */
  copySchema(tables?: string[]): Promise<void>
  /** Resolves once every service but the writers is ready. */
  servicesReady(): Promise<void>
  /** Starts the reference writers, which need no topic yet, or the user's, which may. */
  startWriters(whose: 'reference' | 'user'): Promise<void>
  runBatch(writer: string): Promise<void>
}

export function createRuns(runtime: Runtime, fleet: Fleet): Runs {
  const { site } = runtime
  const secrets = { postgres: randomBytes(12).toString('hex'), minio: randomBytes(12).toString('hex') }
  let current: { plan: StackPlan; outside: StackAddresses } | undefined
  let stores: Promise<unknown> = Promise.resolve()
  let ready: Promise<unknown> = Promise.resolve()

  /** Stops everything that writes. A service that will not do so quietly is ended, and starts afresh. */
  async function quieten({ writers }: StackPlan, outside: StackAddresses): Promise<void> {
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

  async function clear({ buckets, writers }: StackPlan, outside: StackAddresses): Promise<void> {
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

  async function startPart(plan: StackPlan, outside: StackAddresses, part: OwnService): Promise<void> {
    if (part === 'target') return startDatabase(part)
    await fleet.start(part)
    if (part === 'minio') await Promise.all(plan.buckets.map((bucket) => createBucket(outside.s3, bucket)))
  }

  async function startDatabase(server: string): Promise<void> {
    await fleet.start(server)
    const { succeeded, output } = await sql(`CREATE DATABASE ${defaultDatabase}`, 'postgres', server)
    if (!succeeded) throw new CdcError(`Cannot create the database: ${output}`)
  }

  function sql(script: string, database: string, server = 'postgres'): Promise<ExecResult> {
    const postgres = fleet.service(server)
    return runtime.exec(postgres, psqlCommand(postgres, database), script)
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
      const cleared = clear(plan, outside)
      const start = (parts: OwnService[]) =>
        cleared.then(() => Promise.all(parts.map((part) => startPart(plan, outside, part))))
      // The user's services may need the stores, and none needs Connect, which is slow.
      stores = start(plan.parts.filter((part) => part !== 'connect'))
      ready = Promise.all([stores, start(plan.parts.filter((part) => part === 'connect'))])
      ready.catch(() => {})
      await startDatabase('postgres')

      const checkpoints = Object.fromEntries(plan.writers.map(({ name }) => [name, site.checkpoint(name)]))
      return { outside, checkpoints, kept }
    },
    sql,
    async settle(plan) {
      const extras = Object.keys(plan.services)
      const theirs = [...extras, ...plan.writers.flatMap(({ name, reference }) => (reference ? [] : name))]
      for (const service of await describeServices(site, plan, secrets)) {
        if (theirs.includes(service.name)) fleet.redescribe(service)
      }
      const outside = await endpointsOf(site, plan, secrets, 'outside')
      current = { plan, outside }
      const extrasReady = stores.then(() => Promise.all(extras.map(fleet.start)))
      ready = Promise.all([ready, extrasReady])
      ready.catch(() => {})
      return { outside, inside: await endpointsOf(site, plan, secrets, 'inside') }
    },
    async copySchema(tables = []) {
      const [target, source] = [fleet.service('target'), fleet.service('postgres')]
      const command = copySchemaCommand(target, source, current?.plan.postgres.database ?? '', tables)
      const { succeeded, output } = await runtime.exec(target, command, '')
      if (!succeeded) throw new CdcError(`Cannot give the target the source's tables: ${output}`)
    },
    async servicesReady() {
      await ready
    },
    async startWriters(whose) {
      const starting = current?.plan.writers.map(async ({ name, mode, reference }) => {
        if (mode === 'batch' || (reference ? 'reference' : 'user') !== whose) return
        await Promise.all([ready, fleet.start(name)])
        if (reference) await tellWriter(fleet.service(name), 'start', current?.plan.folders)
      })
      await Promise.all(starting ?? [])
    },
    runBatch: fleet.run,
  }
}
