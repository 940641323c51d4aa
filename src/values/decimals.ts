/** `units` × 10^-`scale`, where the scale is not negative. */
export interface Decimal {
  units: bigint
  scale: number
}

/** The ways in which pipelines drop digits. */
export const roundings = ['floor', 'half-away', 'toward-zero', 'half-even', 'half-ceiling'] as const
export type Rounding = (typeof roundings)[number]

const pattern = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i
/** The most digits that Postgres allows before the point. */
const largestExponent = 131_072

export function parseDecimal(text: string): Decimal | undefined {
  const [match, sign, whole, fraction = '', exponent = '0'] = pattern.exec(text) ?? []
  if (!match || Math.abs(Number(exponent)) > largestExponent) return undefined
  return scaled(BigInt(`${sign}${whole}${fraction}`), fraction.length - Number(exponent))
}

export function scaled(units: bigint, scale: number): Decimal {
  return scale < 0 ? { units: units * 10n ** BigInt(-scale), scale: 0 } : { units, scale }
}

/** With every digit of its scale. */
export function decimalText({ units, scale }: Decimal): string {
  const digits = String(abs(units)).padStart(scale + 1, '0')
  const point = digits.length - scale
  return `${units < 0n ? '-' : ''}${digits.slice(0, point)}${scale > 0 ? '.' : ''}${digits.slice(point)}`
}

/** One text for each number: no exponent, and no trailing zeros. */
export function shortDecimalText(decimal: Decimal): string {
  const text = decimalText(decimal)
  if (decimal.scale === 0) return text
  let end = text.length
  while (text[end - 1] === '0') end--
  return text.slice(0, text[end - 1] === '.' ? end - 1 : end)
}

/** Rounds to `digits` after the point. The scale stays as it is. */
export function round({ units, scale }: Decimal, digits: number, rounding: Rounding): Decimal {
  if (digits >= scale) return { units, scale }
  const step = 10n ** BigInt(scale - digits)
  const rest = ((units % step) + step) % step
  const floor = units - rest
  const half = step / 2n
  const goesUp = {
    floor: false,
    'toward-zero': rest > 0n && units < 0n,
    'half-away': rest > half || (rest === half && units > 0n),
    'half-even': rest > half || (rest === half && (floor / step) % 2n !== 0n),
    'half-ceiling': rest >= half,
  }[rounding]
  return { units: goesUp ? floor + step : floor, scale }
}

/** The number as a count of 10^-`scale`, cut towards zero. */
export function unitsAt({ units, scale: from }: Decimal, scale: number): bigint {
  return scale >= from ? units * 10n ** BigInt(scale - from) : units / 10n ** BigInt(from - scale)
}

export function areWithin(a: Decimal, b: Decimal, tolerance: Decimal): boolean {
  const scale = Math.max(a.scale, b.scale, tolerance.scale)
  return abs(unitsAt(a, scale) - unitsAt(b, scale)) <= unitsAt(tolerance, scale)
}

export const abs = (value: bigint) => (value < 0n ? -value : value)

/** The number with the fewest digits that is the same 32-bit float, which is how Postgres prints a `real`. */
export function shortestFloat(value: number): number {
  if (value === 0) return value
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits))
    if (Math.fround(short) === value) return short
  }
  return value
}
