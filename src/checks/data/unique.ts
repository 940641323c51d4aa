import type { Verdict } from '../../model/results.js'
import { counted } from '../../model/wording.js'
import { type Probe, skipped } from '../probe.js'
import { findOffenders } from './offenders.js'

/** No two rows agree in all of the columns. As in SQL, a NULL agrees with nothing. */
export async function unique(probe: Probe, names = probe.schema.key): Promise<Verdict> {
  if (names.length === 0) return skipped('the table has no key: name the columns')
  const columns = names.map(probe.column)
  const { values, rows, findings } = await findOffenders(probe, {
    kind: 'duplicate',
    columns,
    having: () => 'count(*) > 1',
  })
  const metrics = { duplicate: values, duplicate_rows: rows }
  if (values === 0) return { status: 'ok', message: `no two rows agree in ${names.join(', ')}`, metrics }
  const message = `${counted(rows, 'row')} share ${counted(values, 'value')} of ${names.join(', ')}`
  return { status: 'fail', message, metrics, findings }
}
