// pgvector's types. Each element is a float of at most 32 bits, whatever holds it.
import type { Value } from '../model/values.js'
import { fieldsIn, parseJson } from './json.js'
import { readQuantity } from './quantities.js'

function element(value: Value | undefined): string | undefined {
  if (typeof value === 'object') return undefined
  return readQuantity(String(value), { type: { kind: 'float', bits: 32 } })?.text
}

type VectorElement = [index: Value | undefined, element: Value | undefined]

/** One text for a `sparsevec`, from Postgres's text, Debezium's `{ dimensions, vector }` or a list of all elements. */
export function canonicalSparse(value: Value): string | undefined {
  const { dimensions, entries } = sparseParts(value)
  const written = entries?.map(([index, item]) => ({ index: Number(index), text: element(item) }))
  if (!written?.every(({ index, text }) => text && Number.isInteger(index))) return undefined
  const others = written.filter(({ text }) => text !== '0').sort((a, b) => a.index - b.index)
  return `{${others.map(({ index, text }) => `${index}:${text}`)}}/${dimensions}`
}

function sparseParts(value: Value): { dimensions?: Value; entries?: VectorElement[] } {
  const [, pairs, size] = (typeof value === 'string' && /^\{([^{}]*)\}\/(\d+)$/.exec(value)) || []
  if (size) {
    const entries = pairs ? pairs.split(',').map((pair) => pairOf(pair.split(':'))) : []
    return { dimensions: size, entries }
  }
  const parsed = typeof value === 'string' ? (parseJson(value) ?? null) : value
  if (Array.isArray(parsed))
    return { dimensions: parsed.length, entries: parsed.map((item, at) => [at + 1, item]) }
  const { dimensions, vector = null } = fieldsIn(parsed) ?? {}
  const map = fieldsIn(vector)
  return { dimensions, entries: Array.isArray(vector) ? vector.map(pairOf) : map && Object.entries(map) }
}

/** A map whose keys are not text becomes pairs in the JSON converter, and `{ key, value }` records in Avro. */
function pairOf(entry: Value): VectorElement {
  if (Array.isArray(entry)) return entry.length === 2 ? [entry[0], entry[1]] : [undefined, undefined]
  const { key, value } = fieldsIn(entry) ?? {}
  return [key, value]
}
