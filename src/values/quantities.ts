import { shortestFloat } from '../clients/duckdb/values.js'
import { nanosPerDay, nanosPerSecond, parseMoment, parseTime } from '../model/moments.js'
import { type Decimal, parseDecimal, round, shortDecimalText } from './decimals.js'
import { approximateMicros, parseInterval } from './intervals.js'
import { isoDate, isoOffset, isoTime, isoTimestamp } from './iso-8601.js'
import type { ValueRules } from './reading.js'

/** A number or a time. The amount of a time is in seconds; NaN and the infinities have none. */
export interface Quantity {
  text: string
  amount?: Decimal
}

export const numberKinds = ['integer', 'decimal', 'float', 'money']
export const quantityKinds = [...numberKinds, 'date', 'time', 'timestamp', 'interval']

export function readQuantity(text: string, reading: ValueRules): Quantity | undefined {
  switch (reading.type.kind) {
    case 'date':
    case 'timestamp':
      return readMoment(text, reading)
    case 'time':
      return readTime(text, reading)
    case 'interval':
      return readInterval(text, reading)
    default:
      return readNumber(text, reading)
  }
}

function kept(amount: Decimal, { precision, rounding = 'floor' }: ValueRules): Decimal {
  return precision === undefined ? amount : round(amount, precision, rounding)
}

const specialNumbers: [RegExp, string][] = [
  [/^nan$/i, 'NaN'],
  [/^(\+?inf(inity)?|positive_infinity)$/i, 'Infinity'],
  [/^(-inf(inity)?|negative_infinity)$/i, '-Infinity'],
]

function readNumber(text: string, reading: ValueRules): Quantity | undefined {
  const { type, encoding } = reading
  const exact = parseDecimal(type.kind === 'money' ? text.replace(/[$,]/g, '') : text)
  if (!exact) {
    const special = specialNumbers.find(([pattern]) => pattern.test(text))
    return special && { text: special[1] }
  }
  const bits = type.kind === 'float' ? type.bits : encoding === 'double' ? 64 : undefined
  const amount = kept((bits && nearestFloat(exact, bits)) || exact, reading)
  return { text: shortDecimalText(amount), amount }
}

/** Undefined past the largest float, so that no number equals an infinity. */
function nearestFloat(exact: Decimal, bits: 32 | 64): Decimal | undefined {
  const double = Number(shortDecimalText(exact))
  return parseDecimal(String(bits === 32 ? shortestFloat(Math.fround(double)) : double))
}

const postgresEpoch = 946_684_800n * nanosPerSecond

function readMoment(text: string, reading: ValueRules): Quantity | undefined {
  if (/^[+-]?infinity$/i.test(text)) return { text: text.startsWith('-') ? '-infinity' : 'infinity' }
  const exact = parseMoment(text)
  if (exact === undefined) return undefined
  // Postgres rounds a half away from the year 2000, not from 1970.
  const origin = reading.rounding === 'half-away' ? postgresEpoch : 0n
  const units = kept({ units: exact - origin, scale: 9 }, reading).units + origin
  const isDate = reading.type.kind === 'date' && units % nanosPerDay === 0n
  return {
    text: isDate ? isoDate(Number(units / nanosPerDay)) : isoTimestamp(units, 9).replace('T', ' '),
    amount: { units, scale: 9 },
  }
}

function readTime(text: string, reading: ValueRules): Quantity | undefined {
  const time = parseTime(text)
  if (!time) return undefined
  const { units } = kept({ units: time.nanos, scale: 9 }, reading)
  const utc = time.offset ? (units - BigInt(time.offset) * nanosPerSecond + nanosPerDay) % nanosPerDay : units
  return {
    text: reading.keepsOffset && time.offset ? isoTime(units, 9) + isoOffset(time.offset) : isoTime(utc, 9),
    amount: { units: utc, scale: 9 },
  }
}

function readInterval(text: string, reading: ValueRules): Quantity | undefined {
  const exact = parseInterval(text)
  if (!exact) return undefined
  const interval = { ...exact, micros: kept({ units: exact.micros, scale: 6 }, reading).units }
  const total = approximateMicros(interval)
  const { months, days, micros } =
    reading.encoding === 'interval-micros' ? { months: 0, days: 0, micros: total } : interval
  return { text: `${months} months ${days} days ${micros} microseconds`, amount: { units: total, scale: 6 } }
}
