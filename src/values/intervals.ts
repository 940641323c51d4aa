import { parseDecimal } from './decimals.js'
import { microsPerDay } from './fast-path.js'

/** The parts stay apart, as a month is not 30 days, nor a day always 24 hours. */
export interface Interval {
  months: bigint
  days: bigint
  micros: bigint
}

const count = String.raw`([+-]?\d+)`
const seconds = String.raw`([+-]?\d+(?:\.\d+)?)`
const iso = new RegExp(
  `^P(?=.)(?:${count}Y)?(?:${count}M)?(?:${count}D)?(?:T(?:${count}H)?(?:${count}M)?(?:${seconds}S)?)?$`,
)
const verbose = new RegExp(
  `^(?=.)(?:${count} years? ?)?(?:${count} mon(?:th)?s? ?)?(?:${count} days? ?)?(?:([+-]?)(\\d+):(\\d\\d):(\\d\\d(?:\\.\\d+)?))?$`,
)

/** From ISO 8601, where each part has its own sign, or from Postgres's default style. */
export function parseInterval(text: string): Interval | undefined {
  const parts = iso.exec(text)?.slice(1) ?? verboseParts(text)
  if (!parts) return undefined
  const [years = '0', months = '0', days = '0', hours = '0', minutes = '0', secondsText = '0'] = parts
  const rest = parseDecimal(`${secondsText}e6`)
  const perMicro = 10n ** BigInt(rest?.scale ?? 0)
  if (!rest || rest.units % perMicro !== 0n) return undefined
  return {
    months: BigInt(years) * 12n + BigInt(months),
    days: BigInt(days),
    micros: (BigInt(hours) * 60n + BigInt(minutes)) * 60_000_000n + rest.units / perMicro,
  }
}

function verboseParts(text: string): (string | undefined)[] | undefined {
  const [match, years, months, days, sign, ...clock] = verbose.exec(text) ?? []
  return match ? [years, months, days, ...clock.map((part) => part && sign + part)] : undefined
}

/** Debezium's month is a twelfth of 365.25 days. */
const microsPerMonth = (microsPerDay * 36_525n) / 1200n

export function approximateMicros({ months, days, micros }: Interval): bigint {
  return months * microsPerMonth + days * microsPerDay + micros
}
