import type { Verdict } from '../../model/results.js'
import type { Column } from '../../model/schema.js'
import { counted } from '../../model/wording.js'
import type { Probe } from '../probe.js'

export async function countNulls(
  probe: Probe,
  columns: Column[],
): Promise<{ rows: number; nulls: number[] }> {
  const counts = await probe.aggregate([
    { of: 'rows' },
    ...columns.map((column) => ({ of: 'nulls' as const, column })),
  ])
  const [rows = 0, ...nulls] = counts.map(Number)
  return { rows, nulls }
}

export async function notNull(probe: Probe, names: string[]): Promise<Verdict> {
  const columns = names.map(probe.column)
  const { rows, nulls } = await countNulls(probe, columns)
  const counts = columns.map(({ name }, at) => [name, nulls[at] ?? 0] as const)
  const faults = counts
    .filter(([, count]) => count > 0)
    .map(([name, count]) => `${name} is NULL in ${counted(count, 'row')}`)
  return {
    status: faults.length > 0 ? 'fail' : 'ok',
    message: faults.join('; ') || `no NULL in ${names.join(', ')} of ${counted(rows, 'row')}`,
    metrics: Object.fromEntries(counts.map(([name, count]) => [name, { null_rows: count }])),
  }
}
