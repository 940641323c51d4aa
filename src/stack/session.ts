import { once } from 'node:events'
import type { LoadedOptions } from '../config/load.js'
import { CdcError } from '../model/errors.js'
import { hideQuotedValues } from '../model/quoted-values.js'
import { type Harness, harnessOf } from '../pipeline/harness.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import { note } from '../report/output.js'
import type { RunReport } from '../report/run.js'
import { boot } from './boot.js'
import { type Lease, leaseStack } from './lease.js'
import { logFolder } from './logs.js'

export interface OpenPipeline {
  pipeline: Pipeline
  harness: Harness
  facts: Pick<RunReport, 'runtime' | 'versions' | 'connector' | 'stages'>
}

export interface SessionSettings {
  /** Leave the stack up afterwards. */
  keep?: boolean
  /** A service has died unasked, after `open`. */
  died?(error: CdcError): void
}

/** One process's hold on a pipeline, for one run or, in watch mode, for several. */
export interface Session {
  /** Each call starts from a clean state, and ends the run before it. */
  open(loaded: LoadedOptions): Promise<OpenPipeline>
  logFolder(): string | undefined
  close(): Promise<void>
}

export function createSession({ keep, died }: SessionSettings = {}): Session {
  let lease: Lease | undefined
  let run = new AbortController()
  let isOpen = false

  function endRun(): void {
    isOpen = false
    run.abort(new CdcError('The run has ended.'))
  }

  function onDeath(error: CdcError): void {
    if (isOpen && !run.signal.aborted) died?.(error)
    run.abort(error)
  }

  async function start({ options, root }: LoadedOptions, signal: AbortSignal): Promise<Pipeline> {
    if (options.attach)
      return (await import('../pipeline/attach.js')).attachTo(options.attach, options, root, signal)
    const leased = async () => {
      lease ??= await leaseStack({ root, keep, progress: note, died: onDeath })
      return lease
    }
    return boot({ options, root, lease: leased, progress: note, signal })
  }

  return {
    async open(loaded) {
      endRun()
      hideQuotedValues(loaded.options.reports?.redact)
      run = new AbortController()
      const { signal } = run
      const death = once(signal, 'abort').then(() => Promise.reject(signal.reason))
      const pipeline = await Promise.race([start(loaded, signal), death])
      isOpen = true
      const facts = { ...pipeline.facts, stages: pipeline.stages.map(({ name }) => name) }
      return { pipeline, harness: harnessOf(pipeline, signal), facts }
    },
    logFolder: () => lease && logFolder(lease.folder),
    async close() {
      endRun()
      await lease?.release()
      lease = undefined
    },
  }
}
