import { filterNote } from '../../checks/caveats.js'
import type { Probes } from '../../checks/data/probes.js'
import { type Probe, rounded } from '../../checks/probe.js'
import type { CheckOptions } from '../../config/monitor-checks.js'
import type { Verdict } from '../../model/results.js'
import { showNumber } from '../../model/wording.js'

export async function rowDelta(
  { source, target }: Probes,
  { tolerance_pct = 0, where }: CheckOptions['row_delta'],
): Promise<Verdict> {
  const count = async (probe: Probe) => Number((await probe.aggregate([{ of: 'rows', where }]))[0])
  const [source_rows, target_rows] = await Promise.all([count(source), count(target)])
  const delta = target_rows - source_rows
  const percent = (Math.abs(delta) * 100) / Math.max(source_rows, 1)
  const metrics = { source_rows, target_rows, delta, delta_pct: rounded(percent, 4) }
  const counts = `source ${showNumber(source_rows)}, target ${showNumber(target_rows)}`
  const filter = await filterNote([source, target], where, source_rows + target_rows)
  if (delta === 0) return { status: 'ok', message: `the row counts agree: ${counts}${filter}`, metrics }
  const isOver = percent > tolerance_pct
  const gap = `${percent.toFixed(2)}% apart, ${isOver ? 'over' : 'within'} the ${tolerance_pct}% allowed`
  return {
    status: isOver ? 'fail' : 'ok',
    message: `the row counts differ: ${counts} (${gap})${filter}`,
    metrics,
  }
}
