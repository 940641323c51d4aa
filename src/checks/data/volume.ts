import type { Verdict } from '../../model/results.js'
import { counted, showNumber } from '../../model/wording.js'
import { filterNote } from '../caveats.js'
import type { Probe } from '../probe.js'

/** The number of live rows, bounds included. `where` is in the store's own SQL. */
export async function volume(
  probe: Probe,
  { min = 0, max = Number.POSITIVE_INFINITY, where }: { min?: number; max?: number; where?: string },
): Promise<Verdict> {
  const rows = Number((await probe.aggregate([{ of: 'rows', where }]))[0])
  const fault =
    rows < min ? `fewer than ${showNumber(min)}` : rows > max ? `more than ${showNumber(max)}` : ''
  return {
    status: fault ? 'fail' : 'ok',
    message: `${counted(rows, 'row')}${fault && `, ${fault}`}${await filterNote([probe], where, rows)}`,
    metrics: { rows },
  }
}
