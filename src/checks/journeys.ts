import { debuglog } from 'node:util'
import { byDeadline } from '../clients/poll.js'
import type { Comparison } from '../compare/compare-tables.js'
import type { Finding } from '../model/results.js'
import type { BarrierResult } from '../pipeline/barrier.js'
import type { TablePair } from './pair.js'
import { nameOf } from './pairing/counterparts.js'

const tracedWithin = 15_000

/** The findings with their journeys, where the pair is one source table and its copy. The verdict needs none. */
export async function withJourneys(
  { wait, options, target, isFromSource }: TablePair,
  { findings, sourceSchema, metrics, caveats }: Comparison,
  { position }: BarrierResult,
): Promise<Finding[]> {
  const { route, latest = Number.POSITIVE_INFINITY } = wait
  const [table, another] = route?.tables ?? []
  if (!route || !table || another || !isFromSource) return findings

  // The stages may be in another process. They need to know only that a column has a transform.
  const columns = Object.fromEntries(
    sourceSchema.columns.map(({ name }) => {
      const { transform, target = caveats?.renamed?.[name], ...declared } = options.columns?.[name] ?? {}
      return [name, { ...declared, target, transform: transform && 'declared' }]
    }),
  )
  const schema = { ...sourceSchema, key: options.key ?? sourceSchema.key }
  const request = {
    table,
    schema,
    position,
    options: { columns, deleted: options.deleted },
    targetRows: metrics.target_rows,
  }
  const tracing = route.stages.trace(findings, request, target.catalog ? nameOf(target) : target.address)
  // Records that we cannot read, such as Avro without its registry, leave the findings as they are.
  const traced = tracing.catch((error: unknown) => void debuglog('vitest-cdc')('no trace: %O', error))
  return (await byDeadline(traced, Math.min(Date.now() + tracedWithin, latest))) ?? findings
}
