import { nanosPerSecond, parseMoment, parseTime } from '../../model/moments.js'
import type { Value } from '../../model/values.js'
import { abs, areWithin, type Decimal, parseDecimal } from '../../values/decimals.js'

/** A finite number in any notation, with the scale that it was written in. */
export const decimalOf = (value: Value) => (typeof value === 'object' ? undefined : parseDecimal(`${value}`))

/** The digits after the point, without trailing zeros. */
export function neededScale({ units, scale }: Decimal): number {
  return units === 0n ? 0 : Math.max(0, scale - (/0*$/.exec(`${units}`)?.[0].length ?? 0))
}

export function sameNumber(a: Value, b: Value): boolean {
  const [x, y] = [decimalOf(a), decimalOf(b)]
  return x !== undefined && y !== undefined && areWithin(x, y, { units: 0n, scale: 0 })
}

/** Whether `coarse` is `exact` rounded up or down to a multiple of `step`. */
export function isRounded(exact: bigint, coarse: bigint, step: bigint): boolean {
  const error = abs(exact - coarse)
  const away = coarse > exact && exact > 0n
  // No rounding mode takes a positive number up by more than half a step.
  return coarse % step === 0n && error > 0n && (away ? error * 2n <= step : error < step)
}

/** Nanoseconds since 1970 of a date or timestamp, or since midnight in UTC of a time. */
export function nanosOf(value: Value): bigint | undefined {
  if (typeof value !== 'string') return undefined
  const time = parseTime(value)
  return time ? time.nanos - BigInt(time.offset) * nanosPerSecond : parseMoment(value)
}
