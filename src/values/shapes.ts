// PostGIS's types and Postgres's own geometric ones. Debezium sends most as `{ wkb, srid }`.
import type { Value } from '../model/values.js'
import { parseDecimal } from './decimals.js'
import { toBytes } from './encodings.js'
import { fieldsIn, structIn } from './json.js'
import { ewkt, type Geometry, readWkb } from './wkb.js'

/** One text for a PostGIS value, from well-known binary as bytes, hex or base64, alone or in Debezium's struct. */
export function canonicalGeometry(value: Value): string | undefined {
  const geometry = geometryIn(value)
  return geometry && ewkt(geometry)
}

function geometryIn(value: Value): Geometry | undefined {
  const fields = structIn(value)
  const bytes = bytesOf(fields ? fields.wkb : value)
  const geometry = bytes && readWkb(bytes)
  if (!geometry || fields?.srid === undefined) return geometry
  // Debezium gives the SRID twice, and NULL for 0. A reader may trust either, so they must agree.
  const srid = Number(fields.srid)
  return Number.isInteger(srid) && [0, srid].includes(geometry.srid) ? { ...geometry, srid } : undefined
}

/** The first byte is 0 or 1, so hex starts with a zero and base64 with an A. */
function bytesOf(value: Value | undefined): Uint8Array | undefined {
  if (typeof value !== 'string') return value instanceof Uint8Array ? value : undefined
  if (!value.startsWith('A')) return toBytes(value.replace(/^\\x/, ''), 'hex')
  return toBytes(value, 'base64') ?? toBytes(value, 'base64url')
}

type Fields = Record<string, Value>
type Numbers = (Value | undefined)[]

interface GeometricShape {
  /** Its numbers in the order of Postgres's text, from Debezium's struct. */
  numbers(fields: Fields): Numbers | undefined
  /** Only a path can be open, which Postgres writes with square brackets. */
  isOpen?(fields: Fields): boolean
}

function coordinates(fields: Fields, type: string): number[] | undefined {
  const geometry = geometryIn(fields)
  if (geometry?.type !== type || geometry.axes || geometry.srid) return undefined
  return type === 'POLYGON' && geometry.parts.length > 1 ? undefined : (geometry.parts.flat(2) as number[])
}

const shapes: Record<string, GeometricShape> = {
  point: { numbers: ({ x, y }) => [x, y] },
  line: { numbers: ({ a, b, c }) => [a, b, c] },
  lseg: { numbers: (fields) => coordinates(fields, 'LINESTRING') },
  circle: {
    numbers({ center = null, radius }) {
      const { x, y } = fieldsIn(center) ?? {}
      return [x, y, radius]
    },
  },
  path: {
    numbers: (fields) => coordinates(fields, 'LINESTRING'),
    isOpen: ({ extensions = null }) => String(fieldsIn(extensions)?.closed) !== 'true',
  },
  polygon: {
    // A ring ends with its first point once more.
    numbers(fields) {
      const ring = coordinates(fields, 'POLYGON') ?? []
      return String(ring.slice(0, 2)) === String(ring.slice(-2)) ? ring.slice(0, -2) : undefined
    },
  },
  box: {
    numbers(fields) {
      const ring = coordinates(fields, 'POLYGON') ?? []
      const [right, top, , , left, bottom] = ring
      const corners = [right, top, right, bottom, left, bottom, left, top, right, top]
      return String(ring) === String(corners) ? [right, top, left, bottom] : undefined
    },
  },
}

export const shapeNames = Object.keys(shapes)

/** One text for a value of one of `shapeNames`, from Postgres's text or Debezium's struct. */
export function canonicalShape(value: Value, name: string): string | undefined {
  const fields = fieldsIn(value)
  const shape = shapes[name]
  const text = typeof value === 'string' && /^[([{<].*[)\]}>]$/.test(value) ? value : ''
  const numbers = fields ? shape?.numbers(fields) : text.match(/[^()[\]{}<>,\s]+/g)
  const isNumber = (part: Value | undefined) =>
    parseDecimal(String(part)) ?? /^(NaN|-?Infinity)$/.test(String(part))
  if (!numbers?.length || !numbers.every(isNumber)) return undefined
  const isOpen = shape?.isOpen && (fields ? shape.isOpen(fields) : text.startsWith('['))
  return isOpen ? `[${numbers.map(Number)}]` : `(${numbers.map(Number)})`
}
