// The hints of a scan (`ScanRequest`), with which a store can read less, or leave the join less to do.

import { type Column, isPadded } from '../model/schema.js'
import type { Row } from '../model/values.js'
import type { ScanRequest } from '../stores/store.js'
import { isExact } from '../values/rules.js'
import type { SideName } from './fields.js'
import type { Snapshots } from './pairs.js'
import type { Plan, PlannedColumn } from './plan.js'

/** A column that both sides have, and that is neither transformed nor masked. */
export type CopiedColumn = PlannedColumn & { source: Column; target: Column }

export const isCopied = (column: PlannedColumn): column is CopiedColumn =>
  column.source !== undefined &&
  column.target !== undefined &&
  !column.options.transform &&
  !column.options.masked

/** A store looks keys up without converting them, so both sides must store the column in the same way. */
export function isStoredAlike({ source: { type }, target, options }: CopiedColumn): boolean {
  const isPlain = ['integer', 'uuid', 'text'].includes(type.kind) && !isPadded(type)
  return isPlain && type.kind === target.type.kind && !options.encoding
}

export function keysHint(keys: Row[], columns: CopiedColumn[], side: SideName): Row[] | undefined {
  if (columns.length === 0) return undefined
  return keys.map((key) =>
    Object.fromEntries(columns.map((column) => [column[side].name, key[column.name] ?? null])),
  )
}

/** The columns that may be read in DuckDB's types. Most keys must stay text, by which findings are ordered. */
export function typedHint(plan: Plan, columns: PlannedColumn[], side: SideName): string[] {
  const isKey = (column: PlannedColumn) => plan.key.length === 0 || plan.key.includes(column)
  const mayBeTyped = (column: CopiedColumn) =>
    isExact(column.options) && (!isKey(column) || ['integer', 'binary'].includes(column.source.type.kind))
  return columns.filter(isCopied).flatMap((column) => (mayBeTyped(column) ? column[side].name : []))
}

/** DuckDB joins this many cells in memory. It takes twice as long over what it has to spill to disk. */
const cellsInPart = 5_000_000
const mostParts = 32

/** Two large Postgres tables are partitioned by a hash of their key, and joined one part at a time. */
export function partsHint({ source, target }: Snapshots, plan: Plan, side: SideName): ScanRequest['parts'] {
  const by = plan.key
    .filter(isCopied)
    .filter((column) => isStoredAlike(column) && isExact(column.options) && !isPadded(column.target.type))
  if (!source.server || !target.server || by.length === 0) return undefined
  const cells = source.server.estimatedRows * plan.columns.length
  const count = Math.min(Math.ceil(cells / cellsInPart), mostParts)
  return count > 1 ? { count, by: by.map((column) => column[side].name) } : undefined
}
