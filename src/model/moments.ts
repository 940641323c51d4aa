export const nanosPerSecond = 1_000_000_000n
export const nanosPerDay = 86_400n * nanosPerSecond

const clock = String.raw`([01]\d|2[0-4]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)?`
const zone = String.raw`Z|[+-]\d\d(?::?\d\d){0,2}`
const timePattern = new RegExp(`^${clock}(${zone})?$`)
const momentPattern = /^([+-]?\d{4,9})-(\d\d)-(\d\d)(?:Z|[T ](\d\S+))?( BC)?$/

/** A time of day as ISO 8601 or Postgres writes it: nanoseconds since midnight, and seconds east of UTC. */
export function parseTime(text: string): { nanos: bigint; offset: number } | undefined {
  const [, hours, minutes, seconds = '0', fraction = '', zoneText = 'Z'] = timePattern.exec(text) ?? []
  if (!hours) return undefined
  const nanos =
    BigInt(secondsOf([hours, minutes, seconds])) * nanosPerSecond + BigInt(fraction.padEnd(9, '0'))
  const offset = secondsOf(zoneText.match(/\d\d/g) ?? [])
  return { nanos, offset: zoneText.startsWith('-') ? -offset : offset }
}

/** A date or timestamp as ISO 8601 or Postgres writes it, in nanoseconds since 1970. Without a zone, it is UTC. */
export function parseMoment(text: string): bigint | undefined {
  const [, year, month, day, timeText = '00:00', bc] = momentPattern.exec(text) ?? []
  const time = parseTime(timeText)
  const days = epochDays(bc ? 1 - Number(year) : Number(year), Number(month), Number(day))
  if (!time || days === undefined) return undefined
  return BigInt(days) * nanosPerDay + time.nanos - BigInt(time.offset) * nanosPerSecond
}

function epochDays(year: number, month: number, day: number): number | undefined {
  // The calendar repeats every 400 years, which brings any year within the range of a Date.
  const cycles = Math.floor(year / 400) - 5
  const date = new Date(Date.UTC(year - cycles * 400, month - 1, day))
  return date.getUTCMonth() === month - 1 ? date.getTime() / 86_400_000 + cycles * 146_097 : undefined
}

function secondsOf(parts: (string | undefined)[]): number {
  const [hours = 0, minutes = 0, seconds = 0] = parts.map(Number)
  return hours * 3600 + minutes * 60 + seconds
}
