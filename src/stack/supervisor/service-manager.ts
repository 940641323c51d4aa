import { rm } from 'node:fs/promises'
import { poll } from '../../clients/poll.js'
import { CdcError } from '../../model/errors.js'
import { endOfLog, logFile } from '../logs.js'
import type { Running, Runtime, Service } from '../service.js'

type ServiceState = 'stopped' | 'starting' | 'ready' | 'paused' | 'dead'

interface Entry {
  service: Service
  fingerprint: string
  state: ServiceState
  running?: Promise<Running>
  pid?: number
  ready?: Promise<void>
  /** Added to its command. */
  args?: string[]
}

export interface ServiceStatus {
  name: string
  state: ServiceState
  address?: string
  pid?: number
}

export type ServiceManager = ReturnType<typeof createServiceManager>

const readyWithin = 300_000

/** Starts, stops and watches the stack's services. */
export function createServiceManager(
  runtime: Runtime,
  folder: string,
  events: { changed(): void; died(name: string, message: string): void },
) {
  const entries = new Map<string, Entry>()

  function entry(name: string): Entry {
    const found = entries.get(name)
    if (found) return found
    throw new CdcError(`The stack has no service named ${name}. It has ${[...entries.keys()].join(', ')}.`)
  }

  function setState(one: Entry, state: ServiceState): void {
    one.state = state
    if (state === 'stopped' || state === 'dead') one.pid = undefined
    events.changed()
  }

  async function launch(one: Entry): Promise<Running> {
    setState(one, 'starting')
    const command = [...one.service.command, ...(one.args ?? [])]
    one.running = runtime.launch({ ...one.service, command }, logFile(folder, one.service.name))
    const running = await one.running
    one.pid = running.pid
    events.changed()
    return running
  }

  const explain = ({ service }: Entry, how: string): string =>
    `${service.name} ${how}. ${endOfLog(logFile(folder, service.name))}`

  async function start(one: Entry): Promise<void> {
    const { exited } = await launch(one)
    const launched = one.running
    let death: string | undefined
    void exited.then(({ how }) => {
      death = explain(one, how)
      if (one.running !== launched) return
      setState(one, 'dead')
      events.died(one.service.name, death)
    })
    const probe = async () => one.service.ready?.().catch(() => false) ?? true
    const deadline = Date.now() + readyWithin
    const ready = await poll(probe, (answer) => answer || death !== undefined, { deadline, every: 30 })
    if (death) throw new CdcError(death)
    if (!ready) throw new CdcError(explain(one, `was not ready after ${readyWithin / 1000} s`))
    setState(one, 'ready')
  }

  async function stop(one: Entry): Promise<void> {
    const { running } = one
    one.running = one.ready = undefined
    await running?.then(
      (started) => started.stop(),
      () => {},
    )
    setState(one, 'stopped')
  }

  return {
    service: (name: string) => entry(name).service,
    isReady: (name: string) => entries.get(name)?.state === 'ready',
    status: (): ServiceStatus[] =>
      [...entries].map(([name, { state, pid, service }]) => ({
        name,
        state,
        pid,
        address: service.ports[0]?.outside,
      })),

    /** Takes new descriptions. A service that has changed, or is not `lasting`, is stopped and loses its data. */
    async replace(described: Pick<Entry, 'service' | 'fingerprint'>[]) {
      const keeps = (name: string): boolean => {
        const old = entries.get(name)
        const next = described.find(({ service }) => service.name === name)
        if (old?.state !== 'ready' || !old.service.lasting) return false
        return old.fingerprint === next?.fingerprint && old.service.needs.every(keeps)
      }
      const going = [...entries].filter(([name]) => !keeps(name))
      await Promise.all(going.map(([, one]) => stop(one)))
      for (const [name] of going) {
        await Promise.all([runtime.wipe(name), rm(logFile(folder, name), { force: true })])
        entries.delete(name)
      }
      for (const next of described) {
        if (!entries.has(next.service.name)) entries.set(next.service.name, { ...next, state: 'stopped' })
      }
    },

    /** Takes a new description of a service that has yet to start. */
    redescribe(service: Service) {
      entry(service.name).service = service
    },

    /** Starts it unless it runs, and resolves once it is ready. */
    start(name: string) {
      const one = entry(name)
      one.ready ??= start(one)
      return one.ready
    },

    /** Runs it to its end, which must be a success. */
    async run(name: string) {
      const one = entry(name)
      const { succeeded, how } = await (await launch(one)).exited
      await stop(one)
      if (!succeeded) throw new CdcError(explain(one, how))
    },

    stop: (name: string) => stop(entry(name)),
    /** Stops it and deletes its data. From then on it starts with these further arguments. */
    async reset(name: string, args: string[]) {
      await stop(entry(name))
      await runtime.wipe(name)
      entry(name).args = args
    },
    async setPaused(name: string, paused: boolean) {
      const one = entry(name)
      if (one.state !== (paused ? 'ready' : 'paused')) {
        throw new CdcError(`Cannot ${paused ? 'pause' : 'resume'} ${name}, which is ${one.state}.`)
      }
      await (await one.running)?.[paused ? 'pause' : 'resume']()
      setState(one, paused ? 'paused' : 'ready')
    },
    stopAll: () => Promise.all([...entries.values()].map(stop)),
  }
}
