import type { ColumnType } from '../../model/schema.js'
import { exactJson, type Value } from '../../model/values.js'
import { fromPostgresText, toPostgresText } from '../../stores/postgres/text.js'
import { areWithin, type Decimal } from './decimals.js'
import { decode } from './encodings.js'
import { canonicalJson, fieldsIn, parseJson } from './json.js'
import { quantityKinds, readQuantity } from './quantities.js'
import type { Reading } from './reading.js'

type Present = NonNullable<Value>

const text: ColumnType = { kind: 'text' }

/**
 * One text for each value, however a store holds it: two values are equal when these are.
 * What cannot be read as the type keeps a text of its own, and so never passes for NULL or another value.
 */
export function canonical(value: Value, reading: Reading): string | null {
  if (value === null) return null
  const plain = reading.type.kind === 'array' ? value : withoutEncoding(value, reading)
  return (plain === undefined || plain === null ? undefined : spell(plain, reading)) ?? `?${exactJson(value)}`
}

/** For people: the value as it is held, less any encoding. */
export function decoded(value: Value, reading: Reading): Value {
  if (value === null) return null
  if (reading.type.kind !== 'array') return withoutEncoding(value, reading) ?? value
  return Array.isArray(value) ? value.map((item) => decoded(item, itemReading(item, reading))) : value
}

/** Whether two numbers or times, or arrays of them, are no further apart than the tolerance. */
export function isNear(
  source: Value,
  target: Value,
  readings: [Reading, Reading],
  tolerance: Decimal,
): boolean {
  const [ours, theirs] = readings
  if (canonical(source, ours) === canonical(target, theirs)) return true
  if (source === null || target === null) return false
  if (ours.type.kind === 'array') {
    const [a, b] = [itemsOf(source), itemsOf(target)]
    if (!a || a.length !== b?.length || boundsOf(source) !== boundsOf(target)) return false
    return a.every((item, at) =>
      isNear(item, b[at] ?? null, [itemReading(item, ours), itemReading(item, theirs)], tolerance),
    )
  }
  const amount = (value: Present, reading: Reading) =>
    readQuantity(String(withoutEncoding(value, reading)), reading)?.amount
  const [a, b] = [amount(source, ours), amount(target, theirs)]
  return a !== undefined && b !== undefined && areWithin(a, b, tolerance)
}

function withoutEncoding(value: Present, { type, encoding, encoded }: Reading): Value | undefined {
  return decode(value, type, encoded ? encoding : undefined)
}

function spell(value: Present, reading: Reading): string | undefined {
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
      return spellFields(value, () => type.value)
    case 'struct':
      return spellFields(value, (name) => type.fields.find((field) => field.name === name)?.type)
    case 'other':
      return spellOther(value, held, type.name)
    default:
      return held
  }
}

const uuid = /^(?:\\x)?([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/

/** An array of one type may have any number of dimensions in Postgres. */
function itemReading(item: Value, reading: Reading): Reading {
  if (reading.type.kind !== 'array') return reading
  const { element } = reading.type
  return Array.isArray(item) && !['array', 'json'].includes(element.kind)
    ? reading
    : { ...reading, type: element }
}

/** A lower bound other than 1, which only Postgres's text shows. */
function boundsOf(value: Present): string {
  return typeof value === 'string' ? (/^(\[-?\d+:-?\d+\])+=/.exec(value)?.[0] ?? '') : ''
}

/** From a list, or from its text in JSON or as Postgres writes it. */
function itemsOf(value: Present): Value[] | undefined {
  if (typeof value !== 'string') return Array.isArray(value) ? value : undefined
  const body = value.slice(boundsOf(value).length)
  const items = body.startsWith('{')
    ? fromPostgresText(body, { kind: 'array', element: text })
    : parseJson(body)
  if (!Array.isArray(items)) return undefined
  // The parser trusts its input, so the items must give the same text again.
  return !body.startsWith('{') || arrayText(items) === body ? items : undefined
}

const needsQuotes = /^$|^null$|[{}",\\ \t\n\r\v\f]/i

function arrayText(items: Value[]): string {
  const texts = items.map((item) => {
    if (Array.isArray(item)) return arrayText(item)
    if (item === null) return 'NULL'
    return needsQuotes.test(String(item)) ? `"${String(item).replace(/["\\]/g, '\\$&')}"` : item
  })
  return `{${texts.join(',')}}`
}

/** As Postgres would write an array of the items' canonical texts. */
function spellArray(value: Present, reading: Reading): string | undefined {
  const spellItems = (items: Value[], outer: Reading): Value[] =>
    items.map((item) => {
      const inner = itemReading(item, outer)
      return Array.isArray(item) && inner.type.kind === 'array'
        ? spellItems(item, inner)
        : canonical(item, inner)
    })
  const items = itemsOf(value)
  return items && boundsOf(value) + arrayText(spellItems(items, reading))
}

const range = /^([[(])"?([^",]*)"?, ?"?([^",]*)"?([\])])$/

function spellRange(held: string, element: Reading): string {
  const [, open, lower, upper, close] = range.exec(held) ?? []
  if (!open || !quantityKinds.includes(element.type.kind)) return held
  return `${open}${lower && canonical(lower, element)},${upper && canonical(upper, element)}${close}`
}

function spellFields(value: Value, typeOf: (name: string) => ColumnType | undefined): string | undefined {
  const fields = fieldsIn(value)
  if (!fields) return undefined
  const spelt = Object.entries(fields).flatMap(([name, field]) => {
    const type = typeOf(name)
    return type ? [`${JSON.stringify(name)}:${JSON.stringify(canonical(field, { type }))}`] : []
  })
  return `{${spelt.sort().join(',')}}`
}

const quoted = String.raw`"([^"\\]*(?:\\.[^"\\]*)*)"`
const hstorePair = new RegExp(`${quoted}=>(?:${quoted}|NULL)(?:, |$)`, 'gsy')

function spellOther(value: Present, held: string, name: string): string | undefined {
  switch (name) {
    case 'hstore':
      return spellFields(held.startsWith('{') ? value : (hstoreFields(held) ?? null), () => text)
    case 'point': {
      const [, x = fieldsIn(value)?.x, y = fieldsIn(value)?.y] = /^\((.+),(.+)\)$/.exec(held) ?? []
      if (x === undefined || y === undefined) return undefined
      return `(${[x, y].map((part) => canonical(part, { type: { kind: 'float', bits: 64 } }))})`
    }
    case 'vector':
      return spellArray(value, { type: { kind: 'array', element: { kind: 'float', bits: 32 } } })
    default:
      return held
  }
}

function hstoreFields(held: string): Value | undefined {
  const pairs = [...held.matchAll(hstorePair)]
  if (pairs.reduce((length, [pair]) => length + pair.length, 0) !== held.length) return undefined
  const bare = (part?: string) => part?.replace(/\\(.)/gs, '$1') ?? null
  return Object.fromEntries(pairs.map(([, key, field]) => [bare(key), bare(field)]))
}
