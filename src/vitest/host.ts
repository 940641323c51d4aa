import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { serve } from '../clients/rpc.js'
import { type LoadedOptions, loadOptions, type OptionsRequest } from '../config/load.js'
import { CdcError, messageOf } from '../model/errors.js'
import type { RunReport, RunResult } from '../report/run.js'
import { createSession, type RunningPipeline } from '../stack/session.js'
import { runSeed } from '../workload/seed.js'
import { type HostMethods, type Link, mapTransforms } from './link.js'
import { createStackLock } from './stack-lock.js'

/** What is known of the run under way. */
export interface Run extends Pick<RunReport, 'startedAt' | 'seed' | 'problems'> {
  loaded?: LoadedOptions
  facts?: RunningPipeline['facts']
  /** The source's address. */
  source?: string
  results: { result: RunResult; testId?: string }[]
}

/** Holds the pipeline in Vitest's main process, and answers the workers. */
export interface Host {
  readonly request: OptionsRequest
  run(): Run
  /** Starts a run from a clean state. */
  begin(): Promise<Link>
  logFolder(): string | undefined
  close(): Promise<void>
}

export function createHost(request: OptionsRequest, died: (error: CdcError) => void): Host {
  const folder = mkdtempSync(join(tmpdir(), 'vitest-cdc-link-'))
  const socket = join(folder, 'socket')
  const removeFolder = () => rmSync(folder, { recursive: true, force: true })
  // Ctrl-C skips Vitest's teardown.
  process.once('exit', removeFolder)

  let run: Run = { startedAt: new Date(), results: [], problems: [] }
  let opening: Promise<RunningPipeline>
  const newLock = () => createStackLock(async () => (await opening).faults.heal())
  let lock = newLock()
  const session = createSession({
    died(error) {
      run.problems.push({ message: error.message })
      died(error)
    },
  })

  const tables = () => run.loaded?.options.tables ?? {}
  const serving = serve<HostMethods>(socket, {
    obstacle: async (wanted) => (await opening).barrier.obstacle(wanted),
    pass: async (wanted) => (await opening).barrier.pass(wanted),
    ignores: async (table) => (await opening).barrier.ignores(table),
    inject: async (fault, service) => (await opening).faults.inject(fault, service),
    replay: async (writer, deadline) => (await opening).faults.replay(writer, deadline),
    removeConnector: async () => (await opening).faults.removeConnector(),
    postConnector: async (table) => (await opening).faults.postConnector(table),
    share: (holder) => lock.share(holder),
    seize: (holder) => lock.seize(holder),
    release: (holder) => lock.release(holder),
    describe: async () => ({
      addresses: (await opening).addresses,
      schemas: run.loaded?.options.schemas,
      tables: mapTransforms(tables(), (transform) => (typeof transform === 'function' ? '' : transform)),
    }),
    async transform(table, column, row) {
      const transform = tables()[table]?.columns?.[column]?.transform
      if (typeof transform === 'function') return transform(row)
      throw new CdcError(`tables.${table}.columns.${column} has lost its transform. Run again.`)
    },
    async record(results, testId) {
      run.results.push(...results.map((result) => ({ result, testId })))
    },
  })

  async function open(): Promise<RunningPipeline> {
    await serving
    run.loaded = await loadOptions(request)
    run.seed = runSeed()
    return session.open(run.loaded)
  }

  return {
    request,
    run: () => run,
    async begin() {
      run = { startedAt: new Date(), results: [], problems: [] }
      lock = newLock()
      opening = open()
      try {
        const { facts, addresses } = await opening
        Object.assign(run, { facts, source: addresses.source })
      } catch (error) {
        run.problems.push({ message: messageOf(error) })
        throw error
      }
      const { reports = {}, conformance } = run.loaded?.options ?? {}
      return { socket, seed: run.seed ?? 0, reports, conformance }
    },
    logFolder: session.logFolder,
    async close() {
      await session.close()
      ;(await serving)()
      process.off('exit', removeFolder)
      removeFolder()
    },
  }
}
