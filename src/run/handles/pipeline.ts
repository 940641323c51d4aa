import { deadlineOf, lagging, type Wait } from '../../checks/settle.js'
import { CdcError } from '../../model/errors.js'
import { type Harness, idOf, routeFrom, sourceTables } from '../harness.js'
import type { PipelineAddresses } from '../pipeline.js'
import { sourceTableOf } from './sides.js'
import type { Table } from './tables.js'

export type Endpoints = Omit<PipelineAddresses, 'access'>

export interface SyncOptions {
  /** Source tables, or their names. Default: all. */
  tables?: (Table | string)[]
  /** In milliseconds. */
  timeout?: number
}

export interface Pipeline {
  /** Where its parts are, with their passwords. */
  readonly endpoints: Endpoints
  /** Waits until the writers have committed every change made so far. It compares nothing. */
  sync(options?: SyncOptions): Promise<void>
}

/** `latest` gives the time by which the caller needs an answer. */
export function pipelineHandle(harness: Harness, latest: () => Wait['latest']): Pipeline {
  const { access, ...endpoints } = harness.addresses
  const handle: Pipeline = {
    endpoints,
    sync: (options = {}) => sync(harness, options, latest()),
  }
  return Object.defineProperty(handle, 'endpoints', { enumerable: false })
}

async function sync(harness: Harness, options: SyncOptions, latest: Wait['latest']): Promise<void> {
  const started = Date.now()
  const chosen = options.tables?.map((table) => sourceTableOf(harness, table, 'Each of `tables`'))
  await Promise.all(chosen?.map((table) => table.describe()) ?? [])
  const route = routeFrom(harness, (chosen ?? (await sourceTables(harness))).map(idOf))
  const obstacle = await route.barrier.obstacle(route.tables)
  if (obstacle)
    throw new CdcError(`There is no barrier to wait for: ${obstacle}. Use a matcher, which polls.`)
  const deadline = deadlineOf({ timeout: options.timeout, latest }, route)
  const { passed, stages } = await route.barrier.pass({ tables: route.tables, deadline })
  if (!passed) throw new CdcError(lagging(stages, started).message)
}
