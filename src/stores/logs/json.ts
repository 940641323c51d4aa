import type { Value } from '../../model/values.js'
import { parseJson } from '../../values/json.js'

/** An event's JSON. A fraction is a number where that keeps all its digits, and text otherwise. */
export function parseEventJson(text: string): Value | undefined {
  return parseJson(text, (digits) => {
    const short = digits.includes('.') && !/e/i.test(digits) ? digits.replace(/\.?0+$/, '') : digits
    return String(Number(digits)) === short ? Number(digits) : digits
  })
}
