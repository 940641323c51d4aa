import { z } from 'zod'

export const scenarioNames = [
  'rapid_updates',
  'insert_then_delete',
  'delete_then_reinsert',
  'key_change',
  'partition_move',
  'unchanged_toast',
  'null_against_default',
  'rollback',
  'interleaved_transactions',
  'bulk_copy',
  'add_column',
  'drop_column',
  'rename_column',
  'widen_column',
  'empty_table',
  'edge_values',
  'edge_numbers',
  'truncate',
  'writes_during_snapshot',
] as const

export type ScenarioName = (typeof scenarioNames)[number]

const text = z.string().min(1)

const subject = {
  /** A table of yours, for a pipeline that carries no new ones. Default: new tables. */
  table: text.optional(),
  /** The start of the new tables' names, so that your pipeline's patterns match them. Default: `test_`. */
  prefix: text.optional(),
}

export const conformanceSchema = z.strictObject({
  ...subject,
  /** Default: all. */
  only: z.array(z.enum(scenarioNames)).min(1).optional(),
  /** The scenarios that may fail, each with a reason for the report. */
  knownLimits: z.partialRecord(z.enum(scenarioNames), text).optional(),
})

export const fuzzSchema = z.strictObject({
  ...subject,
  /** Default: 100. */
  sequences: z.int().min(1).max(100_000).optional(),
  /** Default: one that follows from the run's seed. */
  seed: z.int().min(0).optional(),
})

export type ConformanceOptions = z.infer<typeof conformanceSchema>
export type FuzzOptions = z.infer<typeof fuzzSchema>
