import { CdcError, messageOf } from '../model/errors.js'
import { note } from '../report/output.js'
import { type Supervisor, startSupervisor, takeDown } from './supervisor/client.js'
import { endWarmStack, findWarmStack, startWarmStack } from './supervisor/warm.js'

/** A stack that is this process's alone to use. */
export interface AcquiredStack extends Supervisor {
  /** Gives a warm stack back, and ends any other. */
  release(): Promise<void>
}

/** `keep` leaves the stack up afterwards, as `up` does. `died` is told when a service or the supervisor dies. */
export async function acquireStack(
  root: string,
  keep: boolean,
  died: (error: CdcError) => void,
): Promise<AcquiredStack> {
  /** Passes on the supervisor's events, from the `first`, until the stack is released. */
  function follow({ folder, control }: Supervisor, first: number, end: () => Promise<void>): AcquiredStack {
    let released = false
    const listen = async () => {
      for (let seen = first; !released; ) {
        const events = await control.events(seen)
        seen += events.length
        for (const { kind, message } of released ? [] : events) {
          if (kind === 'failure') died(new CdcError(message))
          else note(message)
        }
      }
    }
    listen().catch((error: unknown) => released || died(new CdcError(messageOf(error))))
    async function release(): Promise<void> {
      released = true
      await end().catch(() => takeDown({ folder, control }))
    }
    return { folder, control, release }
  }

  let warm: Supervisor | undefined = await findWarmStack(root).then(async (found) => {
    if (!found?.outdated) return found
    note('another release of vitest-cdc started the warm stack, so it starts again')
    await endWarmStack(root, found)
    return startWarmStack(root)
  })
  if (keep) warm ??= await startWarmStack(root)

  if (warm) {
    const answer = await warm.control.acquire(process.pid)
    if ('events' in answer) return follow(warm, answer.events, warm.control.release)
    const inUse = `the warm stack is in use by process ${answer.holder}`
    if (keep) throw new CdcError(`Cannot start afresh: ${inUse}. Let that run end first.`)
    note(`${inUse}, so this run gets its own`)
  }
  const own = await startSupervisor('owned')
  return follow(own, 0, () => takeDown(own))
}
