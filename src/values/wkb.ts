// Well-known binary, with Z, M and an SRID either as PostGIS flags them or as ISO numbers them.

/** A geometry's parts: coordinates, lists of those, or other geometries. */
type GeometryPart = number | GeometryPart[] | Geometry

export interface Geometry {
  type: string
  /** '', 'Z', 'M' or 'ZM'. */
  axes: string
  srid: number
  parts: GeometryPart[]
}

const types = [
  ...['', 'POINT', 'LINESTRING', 'POLYGON', 'MULTIPOINT', 'MULTILINESTRING', 'MULTIPOLYGON'],
  ...['GEOMETRYCOLLECTION', 'CIRCULARSTRING', 'COMPOUNDCURVE', 'CURVEPOLYGON', 'MULTICURVE', 'MULTISURFACE'],
  ...['', '', 'POLYHEDRALSURFACE', 'TIN', 'TRIANGLE'],
]
/** How many lists lie around the coordinates of a type that holds no other geometries. */
const nesting: Record<string, number> = {
  POINT: 0,
  LINESTRING: 1,
  CIRCULARSTRING: 1,
  POLYGON: 2,
  TRIANGLE: 2,
}
const flags = { z: 0x8000_0000, m: 0x4000_0000, srid: 0x2000_0000 }

/** Undefined unless the bytes are exactly one geometry. */
export function readWkb(bytes: Uint8Array): Geometry | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  let at = 0
  const take = (size: number) => {
    at += size
    return at - size
  }
  function times<T>(count: number, read: () => T): T[] {
    if (count > bytes.length) throw new RangeError()
    return Array.from({ length: count }, read)
  }

  function geometry(): Geometry {
    const order = view.getUint8(take(1))
    const uint32 = () => view.getUint32(take(4), order === 1)
    const header = uint32()
    const code = header % flags.srid
    const iso = Math.floor(code / 1000)
    const type = types[code % 1000]
    if (!type || order > 1 || iso > 3) throw new RangeError()
    const axes = (header & flags.z || iso & 1 ? 'Z' : '') + (header & flags.m || iso & 2 ? 'M' : '')
    const srid = header & flags.srid ? uint32() : 0
    const lists = (depth: number): GeometryPart[] =>
      depth === 0
        ? times(2 + axes.length, () => view.getFloat64(take(8), order === 1))
        : times(uint32(), () => lists(depth - 1))
    const depth = nesting[type]
    return { type, axes, srid, parts: depth === undefined ? times(uint32(), geometry) : lists(depth) }
  }

  try {
    const root = geometry()
    return at === bytes.length ? root : undefined
  } catch (error) {
    if (error instanceof RangeError) return undefined
    throw error
  }
}

/** Extended well-known text, with each coordinate exact. */
export function ewkt(geometry: Geometry): string {
  return (geometry.srid ? `SRID=${geometry.srid};` : '') + named(geometry)
}

const named = (geometry: Geometry) => [geometry.type, geometry.axes, body(geometry)].filter(Boolean).join(' ')

function body({ type, parts }: Geometry): string {
  const print = (part: GeometryPart): string => {
    if (typeof part === 'number') return String(part)
    if (Array.isArray(part)) return typeof part[0] === 'number' ? part.join(' ') : `(${part.map(print)})`
    const isImplied = type !== 'GEOMETRYCOLLECTION' && part.type in nesting && part.type !== 'CIRCULARSTRING'
    return isImplied ? body(part) : named(part)
  }
  // An empty point has NaN for its coordinates.
  if (parts.every(Number.isNaN)) return 'EMPTY'
  return type === 'POINT' ? `(${print(parts)})` : print(parts)
}
