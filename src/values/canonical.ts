import { type ColumnType, isNamed, leafType } from '../model/schema.js'
import { exactJson, type Value } from '../model/values.js'
import { areWithin, type Decimal } from './decimals.js'
import { decode, textIn, toBytes } from './encodings.js'
import { canonicalJson, fieldsIn, parseJson } from './json.js'
import { delimiterOf, fromPostgresText, recordFields, toPostgresText } from './postgres-text.js'
import { quantityKinds, readQuantity } from './quantities.js'
import type { ValueRules } from './reading.js'
import { shapeNames, spellGeometry, spellShape } from './shapes.js'
import { spellSparse } from './vectors.js'

type Present = NonNullable<Value>

const text: ColumnType = { kind: 'text' }

/** Debezium sends the types that it does not know, which are of these kinds, as the bytes of their text. */
export const sentAsText = ['range', 'struct', 'other']

/**
 * One text for each value, however a store holds it: two values are equal when these are.
 * What cannot be read as the type keeps a text of its own, and so never passes for NULL or another value.
 */
export function canonical(value: Value, reading: ValueRules): string | null {
  if (value === null) return null
  const plain = reading.type.kind === 'array' ? value : withoutEncoding(value, reading)
  return (plain === undefined || plain === null ? undefined : spell(plain, reading)) ?? `?${exactJson(value)}`
}

/** For people: the value as it is held, less any encoding. */
export function decoded(value: Value, reading: ValueRules): Value {
  if (value === null) return null
  if (isNamed(reading.type, 'geometry', 'geography')) return spellGeometry(value) ?? value
  if (reading.type.kind !== 'array') return withoutEncoding(value, reading) ?? value
  return Array.isArray(value) ? value.map((item) => decoded(item, itemReading(item, reading))) : value
}

/** Whether two numbers or times, or arrays of them, are no further apart than the tolerance. */
export function isNear(
  source: Value,
  target: Value,
  readings: [ValueRules, ValueRules],
  tolerance: Decimal,
): boolean {
  const [ours, theirs] = readings
  if (canonical(source, ours) === canonical(target, theirs)) return true
  if (source === null || target === null) return false
  if (ours.type.kind === 'array') {
    const [a, b] = [itemsOf(source, ours.type), itemsOf(target, ours.type)]
    if (!a || a.length !== b?.length || boundsOf(source) !== boundsOf(target)) return false
    return a.every((item, at) =>
      isNear(item, b[at] ?? null, [itemReading(item, ours), itemReading(item, theirs)], tolerance),
    )
  }
  const amount = (value: Present, reading: ValueRules) =>
    readQuantity(String(withoutEncoding(value, reading)), reading)?.amount
  const [a, b] = [amount(source, ours), amount(target, theirs)]
  return a !== undefined && b !== undefined && areWithin(a, b, tolerance)
}

function withoutEncoding(value: Present, { type, encoding, encoded }: ValueRules): Value | undefined {
  const plain = decode(value, type, encoded ? encoding : undefined)
  return plain instanceof Uint8Array && sentAsText.includes(type.kind) ? (textIn(plain) ?? plain) : plain
}

function spell(value: Present, reading: ValueRules): string | undefined {
  const { type } = reading
  if (type.kind === 'integer' && type.flag && typeof value === 'boolean') return String(Number(value))
  if (quantityKinds.includes(type.kind)) {
    return typeof value === 'object' ? undefined : readQuantity(String(value), reading)?.text
  }
  const held =
    typeof value === 'object' && !(value instanceof Uint8Array)
      ? exactJson(value)
      : String(toPostgresText(value))
  switch (type.kind) {
    case 'boolean':
      return /^(t|true|1)$/i.test(held) ? 'true' : /^(f|false|0)$/i.test(held) ? 'false' : undefined
    case 'text':
      return type.padded ? held.replace(/(?<! ) +$/, '') : held
    case 'binary':
      return /^\\x[\da-f]*$/i.test(held) ? held.toLowerCase() : undefined
    case 'bit': {
      const bits = typeof value === 'boolean' ? String(Number(value)) : held
      return reading.encoding && type.varying ? bits.replace(/^0+/, '') : bits
    }
    case 'uuid':
      return uuid.exec(held.toLowerCase())?.slice(1).join('-')
    case 'json':
      return canonicalJson(held)
    case 'array':
      return spellArray(value, reading)
    case 'range':
      return spellRange(held, { ...reading, type: type.element })
    case 'map':
      return spellMap(value, type.value)
    case 'struct':
      return spellStruct(value, type.fields)
    case 'other':
      return spellOther(value, held, type.name)
    default:
      return held
  }
}

const uuid = /^(?:\\x)?([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/

/** An array of one type may have any number of dimensions in Postgres. */
function itemReading(item: Value, reading: ValueRules): ValueRules {
  if (reading.type.kind !== 'array') return reading
  const { element } = reading.type
  const isList = ['array', 'json'].includes(element.kind) || isNamed(element, 'vector', 'halfvec')
  return Array.isArray(item) && !isList ? reading : { ...reading, type: element }
}

/** A lower bound other than 1, which only Postgres's text shows. */
function boundsOf(value: Present): string {
  return typeof value === 'string' ? (/^(\[-?\d+:-?\d+\])+=/.exec(value)?.[0] ?? '') : ''
}

/** From a list, or from its text in JSON or as Postgres writes it. */
function itemsOf(value: Present, type: ColumnType): Value[] | undefined {
  if (typeof value !== 'string') return Array.isArray(value) ? value : undefined
  const body = value.slice(boundsOf(value).length)
  const element = leafType(type)
  const items = body.startsWith('{')
    ? fromPostgresText(body, { kind: 'array', element: element.kind === 'other' ? element : text })
    : parseJson(body)
  if (!Array.isArray(items)) return undefined
  // The parser trusts its input, so the items must give the same text again.
  return !body.startsWith('{') || arrayText(items, delimiterOf(element)) === body ? items : undefined
}

const needsQuotes = /^$|^null$|[{}"\\ \t\n\r\v\f]/i

function arrayText(items: Value[], delimiter = ','): string {
  const texts = items.map((item) => {
    if (Array.isArray(item)) return arrayText(item, delimiter)
    if (item === null) return 'NULL'
    return needsQuotes.test(String(item)) || String(item).includes(delimiter)
      ? `"${String(item).replace(/["\\]/g, '\\$&')}"`
      : item
  })
  return `{${texts.join(delimiter)}}`
}

/** As Postgres would write an array of the items' canonical texts. */
function spellArray(value: Present, reading: ValueRules): string | undefined {
  const spellItems = (items: Value[], outer: ValueRules): Value[] =>
    items.map((item) => {
      const inner = itemReading(item, outer)
      return Array.isArray(item) && inner.type.kind === 'array'
        ? spellItems(item, inner)
        : canonical(item, inner)
    })
  const items = itemsOf(value, reading.type)
  return items && boundsOf(value) + arrayText(spellItems(items, reading))
}

const range = /^([[(])"?([^",]*)"?, ?"?([^",]*)"?([\])])$/

function spellRange(held: string, element: ValueRules): string {
  const [, open, lower, upper, close] = range.exec(held) ?? []
  if (!open || !quantityKinds.includes(element.type.kind)) return held
  return `${open}${lower && canonical(lower, element)},${upper && canonical(upper, element)}${close}`
}

const spellField = (name: string, value: Value | undefined, type: ColumnType) =>
  `${JSON.stringify(name)}:${JSON.stringify(canonical(value ?? null, { type }))}`

function spellMap(value: Value, type: ColumnType): string | undefined {
  const fields = fieldsIn(value)
  return (
    fields &&
    `{${Object.entries(fields)
      .map(([name, field]) => spellField(name, field, type))
      .sort()}}`
  )
}

/** A field that is left out is NULL, as Spark's JSON leaves those out. */
function spellStruct(value: Value, fields: { name: string; type: ColumnType }[]): string | undefined {
  const given = fieldsIn(value) ?? recordIn(value, fields)
  if (!given) return undefined
  const named = new Map(Object.entries(given))
  return `{${fields.map(({ name, type }) => spellField(name, named.get(name), type)).sort()}}`
}

/** From Postgres's text. That starts with a bracket, so its hex and its base64 are told from it undeclared. */
function recordIn(value: Value, fields: { name: string }[]): Record<string, Value> | undefined {
  if (typeof value !== 'string') return undefined
  const bytes = toBytes(value.replace(/^\\x/, ''), 'hex') ?? toBytes(value, 'base64')
  const texts = recordFields((bytes && textIn(bytes)) ?? value)
  if (texts?.length !== Math.max(fields.length, 1)) return undefined
  return Object.fromEntries(fields.map(({ name }, at) => [name, texts[at] ?? null]))
}

const quoted = String.raw`"([^"\\]*(?:\\.[^"\\]*)*)"`
const hstorePair = new RegExp(`${quoted}=>(?:${quoted}|NULL)(?:, |$)`, 'gsy')

function spellOther(value: Present, held: string, name: string): string | undefined {
  switch (name) {
    case 'hstore':
      return spellMap(held.startsWith('{') ? value : (hstoreFields(held) ?? null), text)
    case 'vector':
    case 'halfvec':
      return spellArray(value, { type: { kind: 'array', element: { kind: 'float', bits: 32 } } })
    case 'sparsevec':
      return spellSparse(value)
    // MySQL has types of these names too, whose bytes are compared as they are.
    case 'geometry':
    case 'geography':
      return spellGeometry(value) ?? rawBytes(held)
    default:
      return shapeNames.includes(name) ? (spellShape(value, name) ?? rawBytes(held)) : held
  }
}

const rawBytes = (held: string) => (held.startsWith('\\x') ? held : undefined)

function hstoreFields(held: string): Value | undefined {
  const pairs = [...held.matchAll(hstorePair)]
  if (pairs.reduce((length, [pair]) => length + pair.length, 0) !== held.length) return undefined
  const bare = (part?: string) => part?.replace(/\\(.)/gs, '$1') ?? null
  return Object.fromEntries(pairs.map(([, key, field]) => [bare(key), bare(field)]))
}
