import { type Node, type ParseError, parseTree } from 'jsonc-parser'
import type { Value } from '../../model/values.js'

/**
 * An event's JSON, where `JSON.parse` would round. A whole number is a bigint; any other is a number if
 * that gives its digits back, and its text if not. Undefined for what is not JSON.
 */
export function parseEventJson(text: string): Value | undefined {
  function toValue({ type, offset, length, children = [], value }: Node): Value {
    if (type === 'number') return exactNumber(text.slice(offset, offset + length))
    if (type === 'array') return children.map(toValue)
    if (type !== 'object') return value
    return Object.fromEntries(
      children.map(({ children: [name, field] = [] }) => [name?.value, field ? toValue(field) : null]),
    )
  }
  const errors: ParseError[] = []
  const root = parseTree(text, errors, { disallowComments: true })
  return root && errors.length === 0 ? toValue(root) : undefined
}

function exactNumber(digits: string): Value {
  if (/^-?\d+$/.test(digits)) return BigInt(digits)
  const short = digits.includes('.') && !/e/i.test(digits) ? digits.replace(/\.?0+$/, '') : digits
  return String(Number(digits)) === short ? Number(digits) : digits
}
