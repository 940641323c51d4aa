import { nanosPerDay, nanosPerSecond, parseMoment, parseTime } from '../model/moments.js'
import { type Decimal, parseDecimal, round, shortDecimalText, shortestFloat } from './decimals.js'
import { approximateMicros, parseInterval } from './intervals.js'
import { isoDate, isoOffset, isoTime, isoTimestamp } from './iso-8601.js'
import type { ValueRules } from './rules.js'

/** A number or a time, as canonical text and as an amount (a time's in seconds; NaN and infinities have none). */
export interface Quantity {
  text: string
  amount?: Decimal
}

export const numberKinds = ['integer', 'decimal', 'float', 'money']
export const temporalKinds = ['date', 'time', 'timestamp']
export const quantityKinds = [...numberKinds, ...temporalKinds, 'interval']

export function readQuantity(text: string, rules: ValueRules): Quantity | undefined {
  switch (rules.type.kind) {
    case 'date':
    case 'timestamp':
      return readMoment(text, rules)
    case 'time':
      return readTime(text, rules)
    case 'interval':
      return readInterval(text, rules)
    default:
      return readNumber(text, rules)
  }
}

function rounded(amount: Decimal, { precision, rounding = 'floor' }: ValueRules): Decimal {
  return precision === undefined ? amount : round(amount, precision, rounding)
}

const specialNumbers: [RegExp, string][] = [
  [/^nan$/i, 'NaN'],
  [/^(\+?inf(inity)?|positive_infinity)$/i, 'Infinity'],
  [/^(-inf(inity)?|negative_infinity)$/i, '-Infinity'],
]

function readNumber(text: string, rules: ValueRules): Quantity | undefined {
  const { type, encoding } = rules
  const exact = parseDecimal(type.kind === 'money' ? text.replace(/[$,]/g, '') : text)
  if (!exact) {
    const special = specialNumbers.find(([pattern]) => pattern.test(text))
    return special && { text: special[1] }
  }
  const bits = type.kind === 'float' ? type.bits : encoding === 'double' ? 64 : undefined
  const amount = rounded((bits && nearestFloat(exact, bits)) || exact, rules)
  return { text: shortDecimalText(amount), amount }
}

/** Undefined past the largest float, so that no number equals an infinity. */
function nearestFloat(exact: Decimal, bits: 32 | 64): Decimal | undefined {
  const double = Number(shortDecimalText(exact))
  return parseDecimal(String(bits === 32 ? shortestFloat(Math.fround(double)) : double))
}

const postgresEpoch = 946_684_800n * nanosPerSecond

function readMoment(text: string, rules: ValueRules): Quantity | undefined {
  if (/^[+-]?infinity$/i.test(text)) return { text: text.startsWith('-') ? '-infinity' : 'infinity' }
  const exact = parseMoment(text)
  if (exact === undefined) return undefined
  // Postgres rounds a half away from the year 2000, not from 1970.
  const origin = rules.rounding === 'half-away' ? postgresEpoch : 0n
  const units = rounded({ units: exact - origin, scale: 9 }, rules).units + origin
  const isDate = rules.type.kind === 'date' && units % nanosPerDay === 0n
  return {
    text: isDate ? isoDate(Number(units / nanosPerDay)) : isoTimestamp(units, 9).replace('T', ' '),
    amount: { units, scale: 9 },
  }
}

function readTime(text: string, rules: ValueRules): Quantity | undefined {
  const time = parseTime(text)
  if (!time) return undefined
  const { units } = rounded({ units: time.nanos, scale: 9 }, rules)
  const utc = time.offset ? (units - BigInt(time.offset) * nanosPerSecond + nanosPerDay) % nanosPerDay : units
  return {
    text: rules.keepsOffset && time.offset ? isoTime(units, 9) + isoOffset(time.offset) : isoTime(utc, 9),
    amount: { units: utc, scale: 9 },
  }
}

function readInterval(text: string, rules: ValueRules): Quantity | undefined {
  const exact = parseInterval(text)
  if (!exact) return undefined
  const interval = { ...exact, micros: rounded({ units: exact.micros, scale: 6 }, rules).units }
  const total = approximateMicros(interval)
  const { months, days, micros } =
    rules.encoding === 'interval-micros' ? { months: 0, days: 0, micros: total } : interval
  return { text: `${months} months ${days} days ${micros} microseconds`, amount: { units: total, scale: 6 } }
}
