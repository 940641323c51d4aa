import { connectClient } from '../../clients/connect.js'
import type { Settings } from '../../config/options.js'
import { CdcError, messageOf } from '../../model/errors.js'
import type { Fault } from '../../pipeline/stage.js'
import type { StackPlan } from '../plan.js'
import { tellWriter } from '../services/writer.js'
import type { Fleet } from './fleet.js'

export interface Faults {
  inject(fault: Fault, service: string): Promise<void>
  /** Stops a writer until `recover`, after which it has these further arguments. */
  halt(writer: string, args: string[]): Promise<void>
  /** Resumes or starts whatever a fault has stopped. */
  recover(): Promise<void>
  /** Whether a service's death may be a fault's doing. If so, it starts again, as under an orchestrator. */
  absorbs(service: string, failed: (message: string) => void): boolean
  /** The faults are over, so a death is news again. */
  forget(): void
}

const mostRevivals = 3

export function createFaults(fleet: Fleet, plan: () => StackPlan): Faults {
  /** A standalone Connect keeps its offsets through a restart, but not its connectors. Set by the first fault. */
  let connectors: Map<string, Settings> | undefined
  let revivals = 0
  /** The services that a fault holds, and the writers that have died of it. */
  const [held, fallen] = [new Set<string>(), new Set<string>()]

  const connect = () => connectClient({ url: `http://${fleet.service('connect').ports[0]?.outside}` })
  const writerNamed = (name: string) => plan().writers.find((writer) => writer.name === name)
  const isPaused = (name: string) => fleet.status().some((one) => one.name === name && one.state === 'paused')

  async function disturb(name: string): Promise<void> {
    fleet.service(name)
    if (!connectors) {
      const names = plan().parts.includes('connect') ? await connect().names() : []
      connectors = new Map(
        await Promise.all(names.map(async (one) => [one, await connect().config(one)] as const)),
      )
    }
    held.add(name)
  }

  async function start(name: string): Promise<void> {
    const writer = writerNamed(name)
    if (writer?.mode === 'batch') return
    await fleet.start(name)
    if (writer?.reference) await tellWriter(fleet.service(name), 'start', plan().folders)
    if (name !== 'connect') return
    for (const [connector, settings] of connectors ?? []) await connect().create(connector, settings)
  }

  async function letGo(name: string): Promise<void> {
    await (isPaused(name) ? fleet.hold(name, false) : start(name))
    held.delete(name)
    await revive()
  }

  async function revive(): Promise<void> {
    if (held.size > 0) return
    const names = [...fallen]
    fallen.clear()
    await Promise.all(names.map((name) => fleet.stop(name).then(() => start(name))))
  }

  return {
    async inject(fault, name) {
      if (writerNamed(name)?.mode === 'batch') {
        throw new CdcError(
          `Cannot ${fault} ${name}: a batch writer runs only while the barrier waits for it.`,
        )
      }
      if (fault === 'resume' && !isPaused(name)) return fleet.hold(name, false)
      await disturb(name)
      if (fault === 'pause') return fleet.hold(name, true)
      if (fault !== 'resume') await fleet.stop(name)
      if (fault !== 'kill') await letGo(name)
    },
    async halt(name, args) {
      await disturb(name)
      if (writerNamed(name)?.reference && fleet.isReady(name)) await tellWriter(fleet.service(name), 'stop')
      else await fleet.reset(name, args)
    },
    async recover() {
      // Connect cannot start without Kafka, nor take a connector without Postgres.
      for (const { name } of fleet.status()) if (held.has(name)) await letGo(name)
    },
    absorbs(name, failed) {
      if (!connectors || !writerNamed(name) || revivals++ >= mostRevivals) return false
      fallen.add(name)
      revive().catch((error: unknown) => failed(messageOf(error)))
      return true
    },
    forget() {
      connectors = undefined
      revivals = 0
      held.clear()
      fallen.clear()
    },
  }
}
