import { rm } from 'node:fs/promises'
import { CdcError } from '../../model/errors.js'
import type { StackPlan } from '../plan.js'
import { createRuntime, type RuntimeChoice } from '../runtimes.js'
import type { Runtime } from '../service.js'
import type { StackAddresses } from '../services/endpoints.js'
import { createEventLog, type StackEvent } from './event-log.js'
import { createFaults, type Faults } from './faults.js'
import { createFleet, type Fleet } from './fleet.js'
import { type StackRecord, writeRecord } from './record.js'
import { type Begun, createRuns, type Runs } from './runs.js'

/** What the supervisor offers over its socket. */
export interface Control extends Omit<Runs, 'begin'>, Pick<Faults, 'inject' | 'halt' | 'recover'> {
  forget(): Promise<void>
  /** Takes the stack for a process. Resolves with the number of events so far, or with who holds it. */
  lease(pid: number): Promise<{ events: number } | { holder: number }>
  release(): Promise<void>
  events(after: number): Promise<StackEvent[]>
  /** `env` is the caller's, as writers inherit it and a warm stack's own may be days old. */
  begin(plan: StackPlan, choice: RuntimeChoice, env: NodeJS.ProcessEnv): Promise<Begun>
  status(): Promise<StackRecord>
  down(): Promise<void>
}

export function createControl(folder: string, exit: () => void): Control {
  const log = createEventLog()
  const ending = new AbortController()
  let plan: StackPlan
  let stack: { runtime: Runtime; fleet: Fleet; faults: Faults; runs: Runs } | undefined
  let endpoints: StackAddresses | undefined
  let holder: number | undefined
  let down: Promise<void> | undefined

  const status = (): StackRecord => ({
    version: 1,
    pid: process.pid,
    runtime: stack?.runtime.site.runtime,
    lake: plan?.lake,
    endpoints,
    services: stack?.fleet.status() ?? [],
  })

  function record(): void {
    if (!ending.signal.aborted) writeRecord(folder, status())
  }

  async function open(choice: RuntimeChoice): Promise<NonNullable<typeof stack>> {
    const progress = (message: string) => log.add('progress', message)
    const runtime = await createRuntime(choice, { folder, progress, signal: ending.signal }, () => plan)
    const failed = (message: string) => log.add('failure', message)
    const fleet = createFleet(runtime, folder, {
      changed: record,
      died: (name, message) => faults.absorbs(name, failed) || failed(message),
    })
    progress(
      `starting the stack as ${runtime.site.runtime === 'processes' ? 'local processes' : 'containers'}`,
    )
    const faults = createFaults(fleet, () => plan)
    return { runtime, fleet, faults, runs: createRuns(runtime, fleet) }
  }

  async function close(): Promise<void> {
    await stack?.fleet.stopAll()
    await stack?.runtime.close()
    stack = undefined
  }

  function running(): NonNullable<typeof stack> {
    if (!stack) throw new CdcError('The stack is down.')
    return stack
  }

  async function goDown(): Promise<void> {
    ending.abort()
    try {
      await close()
      await rm(folder, { recursive: true, force: true, maxRetries: 3 })
    } finally {
      exit()
    }
  }

  record()
  return {
    async lease(pid) {
      if (holder !== undefined && holder !== pid && isAlive(holder)) return { holder }
      holder = pid
      return { events: log.count() }
    },
    async release() {
      holder = undefined
      // Ends the holder's wait for events.
      log.add('progress', '')
    },
    events: log.after,
    async begin(next, choice, env) {
      plan = next
      for (const name of Object.keys(process.env)) delete process.env[name]
      Object.assign(process.env, env)
      if (choice !== 'auto' && choice !== stack?.runtime.site.runtime) await close()
      stack ??= await open(choice)
      stack.faults.forget()
      const begun = await stack.runs.begin(plan)
      endpoints = begun.outside
      record()
      return begun
    },
    sql: (script, database) => running().runs.sql(script, database),
    async settle(settled) {
      plan = settled
      const both = await running().runs.settle(plan)
      endpoints = both.outside
      record()
      return both
    },
    copySchema: (tables) => running().runs.copySchema(tables),
    servicesReady: () => running().runs.servicesReady(),
    startWriters: (whose) => running().runs.startWriters(whose),
    runBatch: (writer) => running().runs.runBatch(writer),
    inject: (fault, service) => running().faults.inject(fault, service),
    halt: (writer, args) => running().faults.halt(writer, args),
    recover: () => running().faults.recover(),
    forget: async () => running().faults.forget(),
    status: async () => status(),
    down() {
      down ??= goDown()
      return down
    },
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}
