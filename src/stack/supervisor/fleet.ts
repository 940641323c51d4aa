import { rm } from 'node:fs/promises'
import { poll } from '../../clients/poll.js'
import { CdcError } from '../../model/errors.js'
import { endOfLog, logFile } from '../logs.js'
import type { Running, Runtime, Service } from '../service.js'

export type ServiceState = 'stopped' | 'starting' | 'ready' | 'paused' | 'dead'

interface Member {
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

/** The stack's services, and which of them run. */
export interface Fleet {
  service(name: string): Service
  isReady(name: string): boolean
  status(): ServiceStatus[]
  /** Takes on new descriptions. What does not last, or has changed, is stopped and loses its data. */
  replace(described: { service: Service; fingerprint: string }[]): Promise<void>
  /** Takes on a new description of a service that has yet to start. */
  redescribe(service: Service): void
  /** Starts it unless it runs, and resolves once it is ready. */
  start(name: string): Promise<void>
  /** Runs it to its end, which must be a success. */
  run(name: string): Promise<void>
  stop(name: string): Promise<void>
  /** Stops it and forgets its data. From then on it starts with these further arguments. */
  reset(name: string, args: string[]): Promise<void>
  /** Freezes it, or lets it go on. */
  hold(name: string, paused: boolean): Promise<void>
  stopAll(): Promise<void>
}

interface FleetEvents {
  changed(): void
  died(name: string, message: string): void
}

const readyWithin = 300_000

export function createFleet(runtime: Runtime, folder: string, events: FleetEvents): Fleet {
  const members = new Map<string, Member>()

  function member(name: string): Member {
    const found = members.get(name)
    if (found) return found
    throw new CdcError(`The stack has no service named ${name}. It has ${[...members.keys()].join(', ')}.`)
  }

  function enter(one: Member, state: ServiceState): void {
    one.state = state
    if (state === 'stopped' || state === 'dead') one.pid = undefined
    events.changed()
  }

  async function launch(one: Member): Promise<Running> {
    enter(one, 'starting')
    const command = [...one.service.command, ...(one.args ?? [])]
    one.running = runtime.launch({ ...one.service, command }, logFile(folder, one.service.name))
    const running = await one.running
    one.pid = running.pid
    events.changed()
    return running
  }

  const explain = ({ service }: Member, how: string): string =>
    `${service.name} ${how}. ${endOfLog(logFile(folder, service.name))}`

  async function start(one: Member): Promise<void> {
    const { exited } = await launch(one)
    const launched = one.running
    let death: string | undefined
    void exited.then(({ how }) => {
      death = explain(one, how)
      if (one.running !== launched) return
      enter(one, 'dead')
      events.died(one.service.name, death)
    })
    const probe = async () => one.service.ready?.().catch(() => false) ?? true
    const deadline = Date.now() + readyWithin
    const ready = await poll(probe, (answer) => answer || death !== undefined, { deadline, every: 30 })
    if (death) throw new CdcError(death)
    if (!ready) throw new CdcError(explain(one, `was not ready after ${readyWithin / 1000} s`))
    enter(one, 'ready')
  }

  async function stop(one: Member): Promise<void> {
    const { running } = one
    one.running = one.ready = undefined
    await running?.then(
      (started) => started.stop(),
      () => {},
    )
    enter(one, 'stopped')
  }

  return {
    service: (name) => member(name).service,
    isReady: (name) => members.get(name)?.state === 'ready',
    status: () =>
      [...members].map(([name, { state, pid, service }]) => {
        return { name, state, pid, address: service.ports[0]?.outside }
      }),

    async replace(described) {
      const keeps = (name: string): boolean => {
        const old = members.get(name)
        const next = described.find(({ service }) => service.name === name)
        if (old?.state !== 'ready' || !old.service.lasting) return false
        return old.fingerprint === next?.fingerprint && old.service.needs.every(keeps)
      }
      const going = [...members].filter(([name]) => !keeps(name))
      await Promise.all(going.map(([, one]) => stop(one)))
      for (const [name] of going) {
        await Promise.all([runtime.wipe(name), rm(logFile(folder, name), { force: true })])
        members.delete(name)
      }
      for (const next of described) {
        if (!members.has(next.service.name)) members.set(next.service.name, { ...next, state: 'stopped' })
      }
    },

    redescribe(service) {
      member(service.name).service = service
    },

    start(name) {
      const one = member(name)
      one.ready ??= start(one)
      return one.ready
    },

    async run(name) {
      const one = member(name)
      const { succeeded, how } = await (await launch(one)).exited
      await stop(one)
      if (!succeeded) throw new CdcError(explain(one, how))
    },

    stop: (name) => stop(member(name)),
    async reset(name, args) {
      await stop(member(name))
      await runtime.wipe(name)
      member(name).args = args
    },
    async hold(name, paused) {
      const one = member(name)
      if (one.state !== (paused ? 'ready' : 'paused')) {
        throw new CdcError(`Cannot ${paused ? 'pause' : 'resume'} ${name}, which is ${one.state}.`)
      }
      await (await one.running)?.[paused ? 'pause' : 'resume']()
      enter(one, paused ? 'paused' : 'ready')
    },
    async stopAll() {
      await Promise.all([...members.values()].map(stop))
    },
  }
}
