import { countNulls } from '../../checks/data/not-null.js'
import { type Probe, rounded, skipped } from '../../checks/probe.js'
import type { CheckOptions } from '../../config/monitor-checks.js'
import type { Verdict } from '../../model/results.js'
import { counted, showNumber } from '../../model/wording.js'

/** What one run measured of a table. */
export interface Measure {
  rows: number
  null_pct: Record<string, number>
}

/** The table against the median of its own earlier runs. It sees what source and target both suffer. */
export async function trend(
  probe: Probe,
  options: CheckOptions['trend'],
  history: { earlier: Measure[]; record(measure: Measure, keep: number): void },
): Promise<Verdict> {
  const { baseline_runs = 7, max_rows_change_pct = 25, max_null_change_pp = 5, severity = 'warn' } = options
  const columns = Array.isArray(options.columns) ? options.columns.map(probe.column) : probe.schema.columns
  const { rows, nulls } = await countNulls(probe, columns)
  const rates = columns.map(
    ({ name }, at) => [name, rounded((100 * (nulls[at] ?? 0)) / Math.max(rows, 1), 3)] as const,
  )
  history.record({ rows, null_pct: Object.fromEntries(rates) }, baseline_runs)

  const runs = history.earlier.slice(-baseline_runs)
  const needed = Math.min(3, baseline_runs)
  if (runs.length < needed)
    return skipped(`the baseline has ${runs.length} of the ${needed} runs that it needs`)

  const usual = median(runs.map((run) => run.rows))
  const change = (100 * (rows - usual)) / Math.max(usual, 1)
  const jumps = rates.flatMap(([name, now]) => {
    const before = runs.flatMap(({ null_pct }) =>
      Object.hasOwn(null_pct, name) ? Number(null_pct[name]) : [],
    )
    const baseline = before.length > 0 ? median(before) : now
    return rounded(Math.abs(now - baseline), 3) > max_null_change_pp ? { name, now, baseline } : []
  })
  const faults = [
    ...(Math.abs(change) > max_rows_change_pct
      ? [`${counted(rows, 'row')}, where ${showNumber(usual)} are usual`]
      : []),
    ...jumps.map(({ name, now, baseline }) => `${name} is ${now}% NULL, where ${baseline}% is usual`),
  ]
  return {
    status: faults.length > 0 ? severity : 'ok',
    message: faults.join('; ') || `rows and NULL rates are as in the last ${counted(runs.length, 'run')}`,
    metrics: {
      rows,
      baseline_rows: usual,
      rows_change_pct: rounded(change, 2),
      baseline_runs: runs.length,
      drifted_columns: jumps.map(({ name }) => name),
    },
  }
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2
}
