import { CdcError } from '../model/errors.js'
import type { TableId } from '../model/table-id.js'
import { everyTable } from '../stores/postgres/describe.js'
import { type Barrier, catchUp } from './barrier.js'
import type { Pipeline } from './pipeline.js'
import type { Fault, Limits, StageOutages } from './stage.js'
import { stallTimeouts } from './wait.js'

export interface Outages {
  inject(fault: Fault, service: string): Promise<void>
  /** Without a name, every stage that can deliver again. */
  replay(name: string | undefined, limits: Limits): Promise<void>
  /** Once the pipeline has caught up, has it forget its position in the source and read nothing. */
  stopCapture(): Promise<void>
  snapshot(table: TableId): Promise<void>
  /** Brings back whatever is down or has stopped, and waits until the pipeline has caught up. */
  heal(): Promise<void>
}

const usualLimits = { stallTimeout: stallTimeouts.own }

export function outagesOf({ services, stages, source }: Pipeline, barrier: Barrier): Outages {
  if (!services) {
    const refuse = () =>
      Promise.reject(
        new CdcError('Faults touch only a stack that the harness started, and this one is attached.'),
      )
    return { inject: refuse, replay: refuse, stopCapture: refuse, snapshot: refuse, heal: async () => {} }
  }
  const drain = async (limits: Limits, { mayStop = false } = {}) =>
    catchUp(barrier, { tables: await everyTable(source), ...limits }, { mayStop })
  const replayable = stages.filter(({ outages }) => outages?.replay)
  async function inEach(act: (outages: StageOutages) => Promise<void> | undefined, chosen = stages) {
    for (const { outages } of chosen) if (outages) await act(outages)
  }

  return {
    inject(fault, name) {
      const own = stages.find((stage) => stage.name === name)?.outages?.inject
      return own ? own(fault) : services.inject(fault, name)
    },
    async replay(name, limits) {
      const chosen = replayable.filter((stage) => name === undefined || stage.name === name)
      if (chosen.length === 0) {
        throw new CdcError(
          `There is no writer named ${name}. There is ${replayable.map((stage) => stage.name).join(', ')}.`,
        )
      }
      // A stage that is stuck at one change cannot catch up, but it can still start over.
      await drain(limits, { mayStop: true })
      await inEach((outages) => outages.replay?.(limits), chosen)
      await drain(limits)
    },
    async stopCapture() {
      await drain(usualLimits)
      await inEach((outages) => outages.stopCapture?.())
    },
    snapshot: (table) => inEach((outages) => outages.snapshot?.(table)),
    async heal() {
      try {
        await services.recover()
        await inEach((outages) => outages.recover?.())
        const { stoppedBy } = await drain(usualLimits, { mayStop: true })
        if (!stoppedBy) return
        await inEach((outages) => outages.replay?.(usualLimits))
        await drain(usualLimits)
      } finally {
        await services.forget()
      }
    },
  }
}
