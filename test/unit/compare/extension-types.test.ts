import { afterAll, describe, expect, test } from 'vitest'
import { quoteText } from '../../../src/model/sql.js'
import { literalTable } from '../../../src/stores/literal/literal-table.js'
import { openPostgres } from '../../../src/stores/postgres/catalog.js'
import { canonical } from '../../../src/values/canonical.js'
import { adviceFor } from '../../support/advice.js'
import { startPostgres } from '../../support/services.js'
import { extensionTypes, others, shapes } from './extension-matrix.js'
import { compare, differences, testCells } from './tables.js'
import { changedIds, columnsOf, idsOf, rowsOf } from './type-matrix.js'

const server = await startPostgres(undefined, { postgres: { extensions: ['postgis', 'vector'] } })
const db = openPostgres(server.url)
afterAll(() => db.close().then(server.stop))
await db.query(extensionTypes)

let made = 0
async function table(columns, rows = '') {
  const name = `t${++made}`
  await db.query(`CREATE TABLE ${name} (${columns}); ${rows && `INSERT INTO ${name} VALUES ${rows}`}`)
  return db.table(name)
}

describe('from Postgres to Postgres', async () => {
  const matrix = { ...shapes, ...others }
  const source = await table(columnsOf(matrix), rowsOf(matrix))

  test('equal values pass, also as rows() gives them', async () => {
    expect(await differences(source, table(columnsOf(matrix), rowsOf(matrix)))).toEqual([])
    expect(await differences(source, literalTable(await source.rows()))).toEqual([])
  })

  test('the smallest change to each value fails', async () => {
    const { findings } = await compare(source, table(columnsOf(matrix), rowsOf(matrix, { shifted: true })))
    for (const [type, values] of Object.entries(matrix))
      expect.soft(changedIds(findings, type), type).toEqual(idsOf(values))
  })
})

test.for(shapes.geometry)('%s is the same in each binary that PostGIS writes', async (text) => {
  const [forms] = await db.query(
    `SELECT g::text AS own, ST_AsEWKB(g, 'XDR') AS extended, ST_AsBinary(g, 'XDR') AS big,
       ST_AsBinary(g, 'NDR') AS little, ST_SRID(g) AS srid FROM CAST($1 AS geometry) g`,
    [text],
  )
  const { own, extended, big, little, srid } = forms
  const spell = (value) => canonical(value, { type: { kind: 'other', name: 'geometry' } })
  const spelt = spell(own)
  expect([extended, { wkb: big, srid }, { wkb: little, srid }].map(spell)).toEqual([spelt, spelt, spelt])
  expect(await db.query('SELECT $1::geometry::text AS own', [spelt])).toEqual([{ own }])
  expect(spell(extended.subarray(0, -1))).not.toBe(spelt)
  expect(spell(Uint8Array.of(...extended, 0))).not.toBe(spelt)
})

const point = 'SRID=4326;POINT(1 2)'
const [x, y, nextY] = ['000000000000F03F', '0000000000000040', '0100000000000040']
const [ewkb, moved, wkb] = [
  `0101000020E6100000${x}${y}`,
  `0101000020E6100000${x}${nextY}`,
  `0101000000${x}${y}`,
]
const base64 = (hex) => Buffer.from(hex, 'hex').toString('base64')
const struct = (hex, srid) => `{wkb: unhex('${hex}'), srid: ${srid}}`
const json = (value) => quoteText(JSON.stringify(value))
const geometryStruct = 'STRUCT(wkb BLOB, srid INT)'
const sparse = '{1:0.1,3:2}/5'
const sparseJson = (dimensions, vector) => json({ dimensions, vector })
const home = '(Main,1,2024-03-01T00:00Z,1.50,)'
const homeText = (number, zone = '00:00:00+00') => `'(Main,${number},"2024-03-01 ${zone}",1.50,)'`
const homeStruct = 'STRUCT(street TEXT, number INT, since TIMESTAMPTZ, rent DECIMAL(8,2), tags TEXT[])'
const homeFields = (tags) =>
  `{street: 'Main', number: 1, since: '2024-03-01 00:00:00Z', rent: 1.5, tags: ${tags}}`
const homeJson = (rent) => json({ rent, street: 'Main', number: 1, since: '2024-03-01T00:00:00Z' })
const line = 'AQIAAAACAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAPA/AAAAAAAA8D8='
const path = (closed) => json({ wkb: line, srid: null, extensions: { type: 'path', closed } })

describe("as a user's writer stores them", () => {
  // biome-ignore format: a case a line.
  testCells(table, {
    "Debezium's struct, with a coordinate moved": ['geometry', point, geometryStruct, struct(ewkb, 4326), struct(moved, 4326)],
    "Debezium's struct, whose SRIDs disagree": ['geography', point, geometryStruct, struct(ewkb, 4326), struct(ewkb, 3857)],
    'plain WKB beside an SRID': ['site', point, geometryStruct, struct(wkb, 4326), struct(wkb, 'NULL')],
    'no SRID': ['geometry', 'POINT(1 2)', geometryStruct, struct(wkb, 0), struct(wkb, 4326)],
    'the struct as JSON': ['geometry', point, 'TEXT', json({ srid: 4326, wkb: base64(ewkb) }), json({ srid: 4326, wkb: base64(moved) })],
    'EWKB, and WKB that lost the SRID': ['geometry', point, 'BLOB', `unhex('${ewkb}')`, `unhex('${wkb}')`],
    'EWKB as base64': ['geometry', point, 'TEXT', `'${base64(ewkb)}'`, `'${base64(moved)}'`],
    'EWKB as hex': ['geography', point, 'TEXT', `lower('${ewkb}')`, `lower('${moved}')`],
    'a list of geometries': ['geometry[]', `{${point}:NULL}`, 'BLOB[]', `[unhex('${ewkb}'), NULL]`, `[unhex('${moved}'), NULL]`],
    "Postgres's text for that list": ['geometry[]', `{${point}:${point}}`, 'TEXT', `lower('{${ewkb}:${ewkb}}')`, `'{${ewkb}:${moved}}'`],
    'a vector as doubles': ['vector', '[0.1,2]', 'DOUBLE[]', '[0.1, 2]', '[0.10000001, 2]'],
    'a vector as JSON': ['embedding', '[0.1,2]', 'JSON', "'[1e-1, 2.0]'", "'[0.1, 2, 0]'"],
    'a halfvec as floats': ['halfvec', '[0.1,2]', 'FLOAT[]', '[0.099975586, 2]', '[0.100097656, 2]'],
    'a list of vectors': ['vector[]', '{"[1,2]","[3]"}', 'DOUBLE[][]', '[[1, 2], [3]]', '[[1], [2, 3]]'],
    'a sparsevec with a map': ['sparsevec', sparse, 'STRUCT(dimensions SMALLINT, vector MAP(SMALLINT, DOUBLE))', '{dimensions: 5, vector: MAP {3: 2, 1: 0.1}}', '{dimensions: 5, vector: MAP {2: 2, 0: 0.1}}'],
    'a sparsevec with pairs': ['sparsevec', sparse, 'TEXT', sparseJson(5, [[1, 0.1], [3, 2]]), sparseJson(6, [[1, 0.1], [3, 2]])],
    "a sparsevec with Avro's records": ['sparsevec', '{1:2}/5', 'JSON', sparseJson(5, [{ key: 1, value: 2 }]), sparseJson(5, [{ key: 1, value: null }])],
    'a sparsevec in full': ['sparsevec', sparse, 'FLOAT[]', '[0.1, 0, 2, 0, 0]', '[0.1, 0, 2, 0]'],
    'a composite as the bytes of its text': ['address', home, 'BLOB', `encode(${homeText(1)})`, `encode(${homeText(2)})`],
    'a composite as base64': ['home', home, 'TEXT', `base64(encode(${homeText(1)}))`, `base64(encode(${homeText(2)}))`],
    'a composite as hex': ['address', home, 'TEXT', `hex(${homeText(1)})`, `hex(${homeText(2)})`],
    'a composite in another time zone': ['address', home, 'TEXT', homeText(1, '01:00:00+01'), homeText(1, '00:00:00+01')],
    'a composite with a field too many': ['address', '(,,,,)', 'TEXT', "'(,,,,)'", "'(,,,,,)'"],
    'a composite as a struct': ['address', home, homeStruct, homeFields('NULL'), homeFields('[]')],
    'a composite as JSON without its NULLs': ['address', home, 'TEXT', homeJson(1.5), homeJson(undefined)],
    'a list of composites': ['address[]', '{"(a,1,,,)"}', 'BLOB[]', "[encode('(a,1,,,)')]", "[encode('(a,,,,)')]"],
    "a path in Debezium's struct": ['path', '[(0,0),(1,1)]', 'TEXT', path('false'), path('true')],
    "a circle in Debezium's struct": ['circle', '<(0,1),2>', 'JSON', json({ center: { x: 0, y: 1 }, radius: 2 }), json({ center: { x: null, y: 1 }, radius: 2 })],
    'an unknown type as bytes': ['lquery', 'a.*', 'BLOB', "encode('a.*')", "encode('b.*')"],
    'an unknown type as declared base64': ['nummultirange', '{[1,2)}', 'TEXT', "base64(encode('{[1,2)}'))", "'{[1,2)}'", { encoding: 'base64' }],
  })
})

test('doctor names the columns whose type Debezium loses', async () => {
  const columns = `id int primary key, spot geometry(Point, 4326), area geometry, small vector(3), large vector(1536),
    place address, spans int4multirange, pauses interval[]`
  const adviceOf = async (source, settings) => {
    const advice = await adviceFor(source, settings, { ordering: [], partitions: [], mergesToast: true })
    return advice.flatMap(({ message }) => /\(([\w, ]+)\)/.exec(message)?.[1] ?? [])
  }
  const source = await table(columns)
  const settings = { 'interval.handling.mode': 'string' }
  expect(await adviceOf(source, settings)).toEqual(['area, large', 'pauses', 'place, spans'])
  await db.query(`ALTER TABLE ${source.name} REPLICA IDENTITY FULL`)
  expect(await adviceOf(source, { ...settings, 'include.unknown.datatypes': 'true' })).toEqual(['pauses'])
})
