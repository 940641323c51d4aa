// Values that order the rows of a log or a history table: numbers, times and LSNs.
import { CdcError } from '../../model/errors.js'
import { parseMoment } from '../../model/moments.js'
import type { Value } from '../../model/values.js'

const fractionDigits = 18

/** A whole number that sorts as the value does. Undefined for NULL. */
export function positionOf(value: Value | undefined, column: string): bigint | undefined {
  if (value === undefined || value === null) return undefined
  const text = String(value)
  const [, whole, fraction = ''] = /^(-?\d+)(?:\.(\d{1,18}))?$/.exec(text) ?? []
  if (whole) return BigInt(whole + fraction.padEnd(fractionDigits, '0'))
  const [, high, low = ''] = /^([\dA-F]{1,8})\/([\dA-F]{1,8})$/i.exec(text) ?? []
  if (high) return BigInt(`0x${high}${low.padStart(8, '0')}`)
  const moment = /^-?infinity$/.test(text) ? (text[0] === '-' ? -1n : 1n) * 10n ** 30n : parseMoment(text)
  if (moment !== undefined) return moment
  throw new CdcError(`'${column}' has a value that is neither a number nor a time, so it cannot order rows.`)
}

type Positions = (bigint | undefined)[]

/** Sorts the items. Those with the same positions share a rank, and ranks count from 0. */
export function ranked<T>(items: T[], positionsOf: (item: T) => Positions): { item: T; rank: number }[] {
  const sorted = items
    .map((item) => ({ item, at: positionsOf(item) }))
    .sort((a, b) => byPositions(a.at, b.at))
  let rank = 0
  return sorted.map(({ item, at }, index) => {
    if (byPositions(at, sorted[index - 1]?.at ?? at) !== 0) rank++
    return { item, rank }
  })
}

/** Column by column, with NULL first. */
function byPositions(a: Positions, b: Positions): number {
  for (const [at, ours] of a.entries()) {
    const theirs = b[at]
    if (ours === theirs) continue
    return ours === undefined || (theirs !== undefined && ours < theirs) ? -1 : 1
  }
  return 0
}

/** The last millisecond that a time may stand for, as it may have been cut to a second or a day. */
export function latestMillis(value: Value | undefined): number | undefined {
  const nanos = typeof value === 'string' ? parseMoment(value) : undefined
  if (nanos === undefined) return undefined
  const millis = Number(nanos / 1_000_000n)
  return millis + ([86_400_000, 1000].find((unit) => millis % unit === 0) ?? 1) - 1
}
