// What a store is told beyond the columns, so that it can do less or leave the join less to do.
import { type Column, isPadded } from '../model/schema.js'
import type { Row } from '../model/values.js'
import type { ScanRequest } from '../stores/store.js'
import type { Snapshots } from './pairs.js'
import type { Plan, PlannedColumn } from './plan.js'

type SideName = keyof Snapshots

/** A column that both sides have, with the same values. */
export type Copied = PlannedColumn & { source: Column; target: Column }

export const isCopied = (column: PlannedColumn): column is Copied =>
  column.source !== undefined &&
  column.target !== undefined &&
  !column.options.transform &&
  !column.options.masked

/** A store looks a hint up as it is, so it may have only values that the target spells in the same way. */
export function isSpeltAlike({ source: { type }, target, options }: Copied): boolean {
  const isPlain = ['integer', 'uuid', 'text'].includes(type.kind) && !isPadded(type)
  return isPlain && type.kind === target.type.kind && !options.encoding
}

export function keysHint(keys: Row[], columns: Copied[], side: SideName): Row[] | undefined {
  if (columns.length === 0) return undefined
  return keys.map((key) =>
    Object.fromEntries(columns.map((column) => [column[side].name, key[column.name] ?? null])),
  )
}

const isExact = ({ options }: PlannedColumn) =>
  !options.encoding && options.precision === undefined && options.tolerance === undefined

/** Those of the columns that need not be text. A key other than an integer or bytes must, as samples are ordered by it. */
export function typedHint(plan: Plan, columns: PlannedColumn[], side: SideName): string[] {
  const isKey = (column: PlannedColumn) => plan.key.length === 0 || plan.key.includes(column)
  return columns
    .filter(isCopied)
    .filter(
      (column) =>
        isExact(column) && (!isKey(column) || ['integer', 'binary'].includes(column.source.type.kind)),
    )
    .map((column) => column[side].name)
}

/** DuckDB joins this many in memory, and takes twice as long over what it has to spill. */
const cellsInPart = 5_000_000
const mostParts = 32

/** Two Postgres tables are joined part by part. */
export function partsHint({ source, target }: Snapshots, plan: Plan, side: SideName): ScanRequest['parts'] {
  const by = plan.key
    .filter(isCopied)
    .filter((column) => isSpeltAlike(column) && isExact(column) && !isPadded(column.target.type))
  if (!source.server || !target.server || by.length === 0) return undefined
  const count = Math.min(
    Math.ceil((source.server.estimatedRows * plan.columns.length) / cellsInPart),
    mostParts,
  )
  return count > 1 ? { count, by: by.map((column) => column[side].name) } : undefined
}
