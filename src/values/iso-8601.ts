const secondsPerDay = 86_400n
const daysPer400Years = 146_097

const pad = (value: number | bigint, width = 2) => String(value).padStart(width, '0')

/** `days` since 1970. Years outside 0000 to 9999 get a sign and six digits, and 1 BC is year 0. */
export function isoDate(days: number): string {
  // The calendar repeats every 400 years, which brings any day within the range of a Date.
  const cycles = Math.floor(days / daysPer400Years)
  const date = new Date((days - cycles * daysPer400Years) * 86_400_000)
  const year = date.getUTCFullYear() + cycles * 400
  const yearText = year >= 0 && year <= 9999 ? pad(year, 4) : (year < 0 ? '-' : '+') + pad(Math.abs(year), 6)
  return `${yearText}-${pad(date.getUTCMonth() + 1)}-${pad(date.getUTCDate())}`
}

/** `ticks` since midnight, in units of 10^-`digits` seconds. */
export function isoTime(ticks: bigint, digits: number): string {
  const seconds = ticks / 10n ** BigInt(digits)
  return `${pad(seconds / 3600n)}:${pad((seconds / 60n) % 60n)}:${pad(seconds % 60n)}${fraction(ticks, digits)}`
}

/** `ticks` since 1970, in units of 10^-`digits` seconds. */
export function isoTimestamp(ticks: bigint, digits: number): string {
  const perDay = secondsPerDay * 10n ** BigInt(digits)
  const sinceMidnight = ((ticks % perDay) + perDay) % perDay
  return `${isoDate(Number((ticks - sinceMidnight) / perDay))}T${isoTime(sinceMidnight, digits)}`
}

export function isoOffset(seconds: number): string {
  if (seconds === 0) return 'Z'
  return (seconds < 0 ? '-' : '+') + isoTime(BigInt(Math.abs(seconds)), 0).replace(/:00$/, '')
}

/** As Postgres writes it with `IntervalStyle = iso_8601`: each part has its own sign. */
export function isoDuration(months: number, days: number, micros: bigint): string {
  const part = (count: number | bigint, unit: string) => (count ? `${count}${unit}` : '')
  const rest = (micros < 0n ? -micros : micros) % 60_000_000n
  const seconds = rest ? `${micros < 0n ? '-' : ''}${rest / 1_000_000n}${fraction(rest, 6)}S` : ''
  const date = part(Math.trunc(months / 12), 'Y') + part(months % 12, 'M') + part(days, 'D')
  const time = part(micros / 3_600_000_000n, 'H') + part((micros / 60_000_000n) % 60n, 'M') + seconds
  return date || time ? `P${date}${time && `T${time}`}` : 'PT0S'
}

function fraction(ticks: bigint, digits: number): string {
  const rest = ticks % 10n ** BigInt(digits)
  return rest ? `.${pad(rest, digits).replace(/0+$/, '')}` : ''
}
