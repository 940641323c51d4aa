import type { Value } from '../../model/values.js'

/** `units` × 10^-`scale`. */
export interface ExactNumber {
  units: bigint
  scale: number
}

export const abs = (value: bigint) => (value < 0n ? -value : value)

/** A finite number in any spelling, with the scale that it was spelled in. */
export function decimalOf(value: Value): ExactNumber | undefined {
  if (typeof value === 'object') return undefined
  const [, whole, fraction = '', exponent = '0'] =
    /^(-?\d+)(?:\.(\d+))?(?:e([+-]?\d{1,3}))?$/i.exec(`${value}`) ?? []
  if (whole === undefined) return undefined
  const decimal = { units: BigInt(whole + fraction), scale: fraction.length - Number(exponent) }
  return decimal.scale < 0 ? { units: unitsAt(decimal, 0), scale: 0 } : decimal
}

/** The number as a count of 10^-`scale`, cut towards zero. */
export function unitsAt({ units, scale: from }: ExactNumber, scale: number): bigint {
  return scale >= from ? units * 10n ** BigInt(scale - from) : units / 10n ** BigInt(from - scale)
}

/** The digits after the point, without trailing zeros. */
export function neededScale({ units, scale }: ExactNumber): number {
  return units === 0n ? 0 : Math.max(0, scale - (/0*$/.exec(`${units}`)?.[0].length ?? 0))
}

export function sameNumber(a: Value, b: Value): boolean {
  const [x, y] = [decimalOf(a), decimalOf(b)]
  if (!x || !y) return false
  const scale = Math.max(x.scale, y.scale)
  return unitsAt(x, scale) === unitsAt(y, scale)
}

/** Whether `coarse` is `exact` rounded up or down to a multiple of `step`. */
export function isRounded(exact: bigint, coarse: bigint, step: bigint): boolean {
  const error = abs(exact - coarse)
  const away = coarse > exact && exact > 0n
  // Nothing rounds a positive number up from below the half.
  return coarse % step === 0n && error > 0n && (away ? error * 2n <= step : error < step)
}

export const second = 1_000_000_000n
export const day = 86_400n * second

const isoPattern =
  /^(?:([+-]?\d{4,})-(\d\d)-(\d\d))?[T ]?(?:(\d\d):(\d\d):(\d\d)(?:\.(\d{1,9}))?)?(?:Z|([+-])(\d\d)(?::?(\d\d))?)?$/

/** Nanoseconds since 1970, or since midnight, of a date, time or timestamp in ISO 8601. */
export function nanosOf(value: Value): bigint | undefined {
  const parts = typeof value === 'string' ? isoPattern.exec(value) : null
  if (!parts?.[1] && !parts?.[4]) return undefined
  const [, year = 1970, month = 1, date = 1, hours = 0, minutes = 0, seconds = 0, fraction = ''] = parts
  const [sign, zoneHours = 0, zoneMinutes = 0] = parts.slice(8)
  const offset = (Number(zoneHours) * 60 + Number(zoneMinutes)) * (sign === '-' ? -60 : 60)
  // The calendar repeats every 400 years, which brings any year within the range of a Date.
  const cycles = Math.floor(Number(year) / 400) - 5
  const millis = Date.UTC(+year - cycles * 400, +month - 1, +date, +hours, +minutes, +seconds - offset)
  return BigInt(cycles) * 146_097n * day + BigInt(millis) * 1_000_000n + BigInt(fraction.padEnd(9, '0'))
}
