import type { Encoding } from '../../model/comparison.js'
import { CdcError } from '../../model/errors.js'
import type { Verdict } from '../../model/results.js'
import { type Probe, rounded, skipped } from '../probe.js'
import { isTime, minutesBetween, newest, timeColumn } from './newest.js'

export interface RecencyOptions {
  column?: string
  encoding?: Encoding
  maxAgeMinutes: number
  warnAgeMinutes?: number
}

/** The table's latest time against the clock. */
export async function recency(probe: Probe, options: RecencyOptions): Promise<Verdict> {
  const { encoding, maxAgeMinutes: most, warnAgeMinutes: usual = most } = options
  const column = options.column === undefined ? timeColumn(probe) : probe.column(options.column)
  if (!column) return skipped('no column says when a row was written: set `column`')
  if (column.type.kind === 'integer' && !encoding) {
    throw new CdcError(`'${column.name}' is an integer. Set \`encoding\` to its unit, such as epoch-micros.`)
  }
  const type = isTime(column) ? column.type : ({ kind: 'timestamp', precision: 6, zoned: false } as const)
  const { latest } = await newest(probe, column, { type, encoding })
  if (!latest) return { status: 'fail', message: `no row has a ${column.name}`, metrics: {} }

  const age = minutesBetween(latest.nanos, BigInt(Date.now()) * 1_000_000n)
  const metrics = { max: latest.iso, age_minutes: rounded(age, 1) }
  const fact = `the latest ${column.name} is ${rounded(Math.abs(age), 1)} min ${age < 0 ? 'in the future' : 'old'}`
  // One row from the future would keep the table fresh for as long.
  if (Math.abs(age) > most) return { status: 'fail', message: `${fact}, over the limit of ${most}`, metrics }
  if (age > usual) return { status: 'warn', message: `${fact}, over the warning level of ${usual}`, metrics }
  return { status: 'ok', message: fact, metrics }
}
