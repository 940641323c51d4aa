import type { DiffOptions } from '../../model/comparison.js'
import type { Finding } from '../../model/results.js'
import { liveRows } from '../../stores/duckdb/live-rows.js'
import type { Snapshot, Table } from '../../stores/store.js'
import { compareTables } from '../compare-tables.js'
import { withoutValuesOf } from '../masking.js'

export function tableOf(snapshot: Snapshot, name = 'rows'): Table {
  const table: Table = { name, address: name, snapshot: async () => snapshot, rows: () => liveRows(table) }
  return table
}

/** Adds a finding for each entry that holds a clear value which a masked column had at any time. */
export async function withLeaksOf(
  findings: Finding[],
  rows: Record<'source' | 'target', Snapshot>,
  options: DiffOptions,
): Promise<Finding[]> {
  const masked = Object.entries(options.columns ?? {}).flatMap(([name, { masked }]) => (masked ? name : []))
  if (masked.length === 0) return findings
  const [source, target] = [tableOf(rows.source), tableOf(rows.target)]
  const comparison = await compareTables(source, target, { ...options, deleted: false }, { aspect: 'rows' })
  const leaks = comparison.findings.filter(({ kind }) => kind === 'unmasked')
  if (leaks.length === 0) return findings
  return [
    ...findings.map((finding) => masked.reduce((one, name) => withoutValuesOf(name, one), finding)),
    ...leaks,
  ]
}
