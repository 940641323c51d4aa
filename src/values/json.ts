import { type Node, type ParseError, parseTree } from 'jsonc-parser'
import type { Value } from '../model/values.js'
import { parseDecimal, shortDecimalText } from './decimals.js'

/** One text for each document: sorted keys, the last of a repeated key, no spaces and exact numbers. */
export function canonicalJson(text: string): string | undefined {
  return readJson(text, spell)
}

/** The document as a value. Whole numbers are bigints, and other numbers their text. */
export function parseJson(text: string): Value | undefined {
  return readJson(text, toValue)
}

// JSON.parse would round numbers. This parser says where in the text each one is.
function readJson<T>(text: string, read: (node: Node, text: string) => T): T | undefined {
  try {
    const errors: ParseError[] = []
    const root = parseTree(text, errors, { disallowComments: true })
    return root && errors.length === 0 ? read(root, text) : undefined
  } catch (error) {
    // Nested too deeply for the stack: such a document is compared as text.
    if (error instanceof RangeError) return undefined
    throw error
  }
}

const digitsOf = (node: Node, text: string) => text.slice(node.offset, node.offset + node.length)

function fieldsOf(node: Node): [string, Node][] {
  return (node.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    value ? [[key?.value, value]] : [],
  )
}

function spell(node: Node, text: string): string {
  switch (node.type) {
    case 'number': {
      const number = parseDecimal(digitsOf(node, text))
      return number ? shortDecimalText(number) : digitsOf(node, text)
    }
    case 'array':
      return `[${node.children?.map((item) => spell(item, text)).join(',')}]`
    case 'object': {
      const fields = [...new Map(fieldsOf(node))].map(
        ([key, value]) => `${JSON.stringify(key)}:${spell(value, text)}`,
      )
      return `{${fields.sort().join(',')}}`
    }
    default:
      return JSON.stringify(node.value)
  }
}

function toValue(node: Node, text: string): Value {
  switch (node.type) {
    case 'number': {
      const digits = digitsOf(node, text)
      return /^-?\d+$/.test(digits) ? BigInt(digits) : digits
    }
    case 'array':
      return (node.children ?? []).map((item) => toValue(item, text))
    case 'object':
      return Object.fromEntries(fieldsOf(node).map(([key, value]) => [key, toValue(value, text)]))
    default:
      return node.value
  }
}

/** The fields of a map or struct, or of the JSON text of one. */
export function fieldsIn(value: Value): Record<string, Value> | undefined {
  const parsed = typeof value === 'string' ? parseJson(value) : value
  const isObject = typeof parsed === 'object' && !Array.isArray(parsed) && !(parsed instanceof Uint8Array)
  return isObject && parsed ? parsed : undefined
}
