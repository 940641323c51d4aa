// `canonical` defines equality, but calling it for each cell is slow. So DuckDB and Spark settle the common
// values in SQL, and leave the rest to it. This file says which values those are, for both engines.
import { type ColumnType, isPadded } from '../model/schema.js'

/** Texts that mean the same to both engines as to `canonical`. Each must match the whole text. */
export const commonText = {
  /** No exponent, plus sign or leading zero, so only trailing zeros are left to drop. */
  number: String.raw`-?[1-9]\d*(\.\d+)?|0(\.\d+)?|-0\.0*[1-9]\d*`,
  date: String.raw`\d{4}-\d\d-\d\d`,
  /** With at most `digits` after the second. */
  time: (digits: number) => String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,${digits}})?`,
  /** In UTC. */
  timestamp: (digits: number): string =>
    String.raw`${commonText.date}[T ]${commonText.time(digits)}(Z|\+00)?`,
}

export const microsPerDay = 86_400_000_000n

/** How many of its units a day has, for each encoding that counts from 1970 in microseconds or longer units. */
export const unitsPerDay: Record<string, bigint> = {
  'epoch-days': 1n,
  'epoch-seconds': 86_400n,
  'epoch-millis': 86_400_000n,
  'epoch-micros': microsPerDay,
}

/**
 * The first and last count of the years 1 to 9999 or, for a time, of one day. Debezium's stand-ins for the
 * infinities lie outside them.
 */
export function commonRange(type: ColumnType, perDay: bigint): [first: bigint, last: bigint] {
  const [firstDay, endDay] = type.kind === 'time' ? [0n, 1n] : [-719_162n, 2_932_897n]
  return [firstDay * perDay, endDay * perDay - 1n]
}

export const fitsInt64 = (type: ColumnType): boolean =>
  type.kind === 'integer' && type.bits <= (type.unsigned ? 32 : 64)

/** Values of these types are compared character by character, apart from a `char(n)`'s padding. */
export const isCharacters = (type: ColumnType): boolean => type.kind === 'text' || type.kind === 'enum'

export const isOwnCanonicalText = (type: ColumnType) => isCharacters(type) && !isPadded(type)
