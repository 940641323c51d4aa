import type { Faker } from '@faker-js/faker'

type Corner = [x: number, y: number]

/** A small triangle, where its numbers are a valid longitude and latitude too. */
function triangle(faker: Faker): [Corner, Corner, Corner] {
  const [x, y] = [faker.number.int({ min: -170e4, max: 170e4 }), faker.number.int({ min: -80e4, max: 80e4 })]
  const side = faker.number.int({ min: 10, max: 5000 })
  const corner = (east: number, north: number): Corner => [(x + east) / 1e4, (y + north) / 1e4]
  return [corner(0, 0), corner(side, 0), corner(side, side)]
}

/** A value of one of Postgres's own geometric types, or of PostGIS's. */
export function generateSpatial(faker: Faker, name: string, nativeType: string): string | undefined {
  if (name === 'geometry' || name === 'geography') {
    const [, shape = 'Geometry', axes = '', srid] = /\((\w+?)(ZM|Z|M)?(?:,(\d+))?\)/.exec(nativeType) ?? []
    const text = wellKnownText(faker, shape, axes)
    return text && srid ? `SRID=${srid};${text}` : text
  }
  return geometric[name]?.(triangle(faker).map((corner) => `(${corner})`))
}

const geometric: Record<string, (corners: string[]) => string> = {
  point: ([a]) => `${a}`,
  line: ([a, , c]) => `[${a},${c}]`,
  lseg: ([a, , c]) => `[${a},${c}]`,
  box: ([a, , c]) => `${a},${c}`,
  path: (corners) => `[${corners}]`,
  polygon: (corners) => `(${corners})`,
  circle: ([a]) => `<${a},0.5>`,
}

/** The shapes that every reader of geometries knows. */
export const commonShapes = [
  'Point',
  'LineString',
  'Polygon',
  'MultiPoint',
  'MultiLineString',
  'MultiPolygon',
]

export function wellKnownText(faker: Faker, shape: string, axes = ''): string | undefined {
  const kind = /^geometry$/i.test(shape) ? faker.helpers.arrayElement(commonShapes) : shape
  const further = [...axes].map(() => faker.number.int(100))
  const [a, b, c] = triangle(faker).map((corner) => [...corner, ...further].join(' '))
  const [line, ring] = [`(${a},${b},${c})`, `(${a},${b},${c},${a})`]
  const bodies: Record<string, string> = {
    ...{ POINT: a ?? '', MULTIPOINT: `(${a}),(${c})`, GEOMETRYCOLLECTION: `POINT ${axes}(${a})` },
    ...{ LINESTRING: `${a},${b},${c}`, CIRCULARSTRING: `${a},${b},${c}` },
    ...{ MULTILINESTRING: line, COMPOUNDCURVE: line, MULTICURVE: line },
    ...{ POLYGON: ring, CURVEPOLYGON: ring, TRIANGLE: ring },
    ...{
      MULTIPOLYGON: `(${ring})`,
      MULTISURFACE: `(${ring})`,
      POLYHEDRALSURFACE: `(${ring})`,
      TIN: `(${ring})`,
    },
  }
  const body = bodies[kind.toUpperCase()]
  return body && `${kind.toUpperCase()} ${axes}(${body})`
}
