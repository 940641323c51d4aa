// How a flag is spelt as text, in lower case. SQL and TypeScript both read these lists.
import type { Value } from './values.js'

export const truths = ['true', 't', '1', 'y', 'yes']
export const falsehoods = ['false', 'f', '0', 'n', 'no']

/** Undefined for NULL, and for a value that is neither. */
export function flagOf(value: Value | undefined): boolean | undefined {
  const text = String(value)
    .toLowerCase()
    .replace(/(?<! ) +$/, '')
  return truths.includes(text) ? true : falsehoods.includes(text) ? false : undefined
}
