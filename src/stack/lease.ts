import { CdcError, messageOf } from '../model/errors.js'
import { type Supervisor, startSupervisor, takeDown } from './supervisor/client.js'
import { endWarmStack, findWarmStack, startWarmStack } from './supervisor/warm.js'

export interface LeaseRequest {
  root: string
  /** Leave the stack up afterwards, as `up` does. */
  keep?: boolean
  progress(message: string): void
  /** A service, or the supervisor, has died. */
  died(error: CdcError): void
}

/** A stack that is this process's alone to use. */
export interface Lease extends Supervisor {
  /** Gives a warm stack back, and ends any other. */
  release(): Promise<void>
}

export async function leaseStack(request: LeaseRequest): Promise<Lease> {
  const { root, keep, progress } = request
  let warm: Supervisor | undefined = await findWarmStack(root).then(async (found) => {
    if (!found?.outdated) return found
    progress('another release of vitest-cdc started the warm stack, so it starts again')
    await endWarmStack(root, found)
    return startWarmStack(root)
  })
  if (keep) warm ??= await startWarmStack(root)

  if (warm) {
    const { control } = warm
    const answer = await control.lease(process.pid)
    if ('events' in answer) return follow(warm, answer.events, request, () => control.release())
    const inUse = `the warm stack is in use by process ${answer.holder}`
    if (keep) throw new CdcError(`Cannot start afresh: ${inUse}. Let that run end first.`)
    progress(`${inUse}, so this run gets its own`)
  }
  const own = await startSupervisor('owned')
  return follow(own, 0, request, () => takeDown(own))
}

function follow(
  supervisor: Supervisor,
  first: number,
  request: LeaseRequest,
  end: () => Promise<void>,
): Lease {
  let released = false
  const listen = async () => {
    for (let seen = first; !released; ) {
      const events = await supervisor.control.events(seen)
      seen += events.length
      for (const { kind, message } of released ? [] : events) {
        if (kind === 'failure') request.died(new CdcError(message))
        else request.progress(message)
      }
    }
  }
  listen().catch((error: unknown) => released || request.died(new CdcError(messageOf(error))))
  return {
    folder: supervisor.folder,
    control: supervisor.control,
    async release() {
      released = true
      await end().catch(() => takeDown(supervisor))
    },
  }
}
