import { type Node, type ParseError, parseTree } from 'jsonc-parser'
import type { Row, Value } from '../model/values.js'
import { parseDecimal, shortDecimalText } from './decimals.js'

/** One text for each document: sorted keys, the last of a repeated key, no spaces and exact numbers. */
export function canonicalJson(text: string): string | undefined {
  return readJson(text, canonicalNode)
}

/** The document as a value. Whole numbers are bigints. Other numbers are their text, or what `fraction` makes of it. */
export function parseJson(text: string, fraction = (digits: string): Value => digits): Value | undefined {
  function toValue(node: Node): Value {
    if (node.type === 'array') return (node.children ?? []).map(toValue)
    if (node.type === 'object')
      return Object.fromEntries(fieldsOf(node).map(([key, value]) => [key, toValue(value)]))
    if (node.type !== 'number') return node.value
    const digits = digitsOf(node, text)
    return /^-?\d+$/.test(digits) ? BigInt(digits) : fraction(digits)
  }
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

function canonicalNode(node: Node, text: string): string {
  switch (node.type) {
    case 'number': {
      const number = parseDecimal(digitsOf(node, text))
      return number ? shortDecimalText(number) : digitsOf(node, text)
    }
    case 'array':
      return `[${node.children?.map((item) => canonicalNode(item, text)).join(',')}]`
    case 'object': {
      const fields = [...new Map(fieldsOf(node))].map(
        ([key, value]) => `${JSON.stringify(key)}:${canonicalNode(value, text)}`,
      )
      return `{${fields.sort().join(',')}}`
    }
    default:
      return JSON.stringify(node.value)
  }
}

export function isRow(value: Value | undefined): value is Row {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array)
  )
}

/** The fields of a map or struct, or of the JSON text of one. */
export function fieldsIn(value: Value): Row | undefined {
  const parsed = typeof value === 'string' ? parseJson(value) : value
  return isRow(parsed) ? parsed : undefined
}

/** As `fieldsIn`, where most texts are base64 or hex, which are not worth parsing. */
export const structIn = (value: Value) =>
  typeof value === 'string' && !value.startsWith('{') ? undefined : fieldsIn(value)
