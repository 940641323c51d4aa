import type { CheckOptions } from '../../config/monitor-checks.js'
import type { Side } from '../../model/comparison.js'
import type { Verdict } from '../../model/results.js'
import { counted } from '../../model/wording.js'
import { withCaveats } from '../caveats.js'
import { rounded, skipped } from '../probe.js'
import { countNulls } from './not-null.js'
import { caveatsOf, columnsOn, type Probes, sharedColumns } from './probes.js'

export async function nullRate(
  probes: Probes,
  { columns: names, max_diff_pp = 1 }: CheckOptions['null_rate'],
): Promise<Verdict> {
  // A transform or a mask may fill or empty a column.
  const columns = sharedColumns(probes, names).filter(({ options }) => {
    return Array.isArray(names) || !(options.transform || options.masked)
  })
  if (columns.length === 0) return skipped('the tables have no column in common')
  const count = (side: Side) => countNulls(probes[side], columnsOn(side, columns))
  const [source, target] = await Promise.all([count('source'), count('target')])
  const [ourRows, theirRows] = [Math.max(source.rows, 1), Math.max(target.rows, 1)]
  const rates = columns.map(({ name }, at) => {
    const [ours = 0, theirs = 0] = [source.nulls[at], target.nulls[at]]
    // One division, so that a gap of exactly the limit is not a hair over it.
    const gap = (100 * (theirs * ourRows - ours * theirRows)) / (ourRows * theirRows)
    return { name, source: (100 * ours) / ourRows, target: (100 * theirs) / theirRows, gap }
  })
  const metrics = Object.fromEntries(
    rates.map(({ name, source, target, gap }) => [
      name,
      { source_null_pct: rounded(source, 3), target_null_pct: rounded(target, 3), diff_pp: rounded(gap, 3) },
    ]),
  )
  const drifted = rates
    .filter(({ gap }) => Math.abs(gap) > max_diff_pp)
    .map(
      ({ name, source, target }) => `${name} (source ${rounded(source, 3)}%, target ${rounded(target, 3)}%)`,
    )
  const verdict: Verdict =
    drifted.length > 0
      ? { status: 'fail', message: `NULL rates differ: ${drifted.join(', ')}`, metrics }
      : { status: 'ok', message: `NULL rates agree in ${counted(columns.length, 'column')}`, metrics }
  // Each of its metrics is a column's, so the rest is told in the message alone.
  return { ...withCaveats(verdict, caveatsOf(probes, columns)), metrics }
}
