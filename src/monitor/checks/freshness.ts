import { minutesBetween, newest, timeColumn } from '../../checks/data/newest.js'
import { type Probes, sharedColumn } from '../../checks/data/probes.js'
import { rounded, skipped } from '../../checks/probe.js'
import type { CheckOptions } from '../../config/monitor-checks.js'
import type { Verdict } from '../../model/results.js'

/** How far the target's latest time is behind the source's. A quiet table is not late. */
export async function freshness(probes: Probes, options: CheckOptions['freshness']): Promise<Verdict> {
  const { column = 'auto', max_lag_minutes: most = 60, warn_lag_minutes: usual = most / 2 } = options
  const name = column === 'auto' ? timeColumn(probes.source, options.column_candidates)?.name : column
  if (!name) return skipped('no column says when a row was written: set `column`')
  const { source, target, options: declared } = sharedColumn(probes, name)
  const reading = { type: source.type, encoding: declared.encoding }
  const inSource = () => newest(probes.source, source, reading)
  let [ours, { latest: theirs }] = await Promise.all([inSource(), newest(probes.target, target, reading)])
  // A row may have been written and carried between the two reads.
  if (ours.latest && theirs && minutesBetween(ours.latest.nanos, theirs.nanos) > usual)
    ours = await inSource()

  if (ours.rows === 0) return { status: 'ok', message: 'the source is empty', metrics: {} }
  if (!ours.latest) return skipped(`${source.name} is NULL in every row of the source`)
  if (!theirs) return { status: 'fail', message: `the target has no row with a ${target.name}`, metrics: {} }

  const lag = minutesBetween(theirs.nanos, ours.latest.nanos)
  const metrics = { source_max: ours.latest.iso, target_max: theirs.iso, lag_minutes: rounded(lag, 1) }
  const gap = `the target is ${rounded(Math.abs(lag), 1)} min ${lag < 0 ? 'ahead' : 'behind'} by ${source.name}`
  const hint = lag < 0 ? ': look for a shifted time zone or a lost delete' : ''
  if (Math.abs(lag) > most)
    return { status: 'fail', message: `${gap}, over the limit of ${most}${hint}`, metrics }
  if (Math.abs(lag) <= usual) return { status: 'ok', message: gap, metrics }
  return { status: 'warn', message: `${gap}, over the warning level of ${usual}${hint}`, metrics }
}
