import { debuglog } from 'node:util'
import { byDeadline } from '../clients/poll.js'
import type { Comparison } from '../compare/compare-tables.js'
import { traceFindings } from '../diagnose/trace.js'
import type { Finding } from '../model/results.js'
import type { Passage } from '../pipeline/barrier.js'
import type { Pair } from './pair.js'

const tracedWithin = 15_000

/** The findings with their journeys, where the pair is one source table and its copy. The verdict needs none. */
export async function withJourneys(
  pair: Pair,
  { findings, sourceSchema, metrics }: Comparison,
  passage: Passage,
): Promise<Finding[]> {
  const { route, latest = Number.POSITIVE_INFINITY } = pair.wait
  const [{ table, topic, endOffsets } = {}, another] = passage.topics
  if (!route?.kafka || !route.connector || !table || !topic || !endOffsets || another) return findings
  if (!('catalog' in pair.source) || pair.source.catalog !== route.db) return findings

  const { options, target } = pair
  const tracing = traceFindings(findings, {
    ...{
      db: route.db,
      kafka: route.kafka,
      connector: route.connector,
      table,
      topic,
      endOffsets,
      options,
      target,
    },
    schema: { ...sourceSchema, key: options.key ?? sourceSchema.key },
    writer: passage.stages[3]?.stage ?? 'lake',
    targetRows: metrics.target_rows,
  })
  // Records that we cannot read, such as Avro without its registry, leave the findings as they are.
  const traced = tracing.catch((error: unknown) => void debuglog('vitest-cdc')('no trace: %O', error))
  return (await byDeadline(traced, Math.min(Date.now() + tracedWithin, latest))) ?? findings
}
