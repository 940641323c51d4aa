import { expect, test } from 'vitest'
import { mutate } from '../../../src/workload/mutate.js'
import { countOps, useSchemas } from './database.js'

const schemaWith = useSchemas({ postgres: { extensions: ['postgis', 'vector'] } })

const shapes = [
  ...[
    'Point',
    'LineString',
    'Polygon',
    'MultiPoint',
    'MultiLineString',
    'MultiPolygon',
    'GeometryCollection',
  ],
  ...['CircularString', 'CompoundCurve', 'CurvePolygon', 'MultiCurve', 'MultiSurface', 'Triangle', 'Tin'],
  ...['PolyhedralSurfaceZ', 'PointM', 'MultiPolygonZM', 'GeometryCollectionZ', 'GeometryZ'],
]
const types = [
  ...shapes.map((shape) => `geometry(${shape}, 3857)`),
  ...[
    'geometry',
    'geometry(Point)',
    'geography',
    'geography(Polygon, 4269)',
    'spot',
    'geometry(Point, 4326)[]',
  ],
  ...['vector', 'vector(1536)', 'halfvec(4)', 'sparsevec(9)', 'sparsevec', 'vector(2)[]'],
  ...[
    'address',
    'address[]',
    'mood[]',
    'citext',
    'ltree',
    'hstore',
    'cube',
    'tsvector',
    'tsquery',
    'jsonpath',
  ],
  ...['int4multirange', 'nummultirange', 'datemultirange', 'tstzmultirange', 'pg_lsn', 'xid8', 'regconfig'],
  ...['line', 'lseg', 'box', 'box[]', 'path', 'polygon', 'circle'],
]

test('makes values of the types of extensions, of composites and of shapes', async () => {
  const extensions = ['postgis', 'vector', 'citext', 'ltree', 'hstore', 'cube']
  const db = await schemaWith(`
    ${extensions.map((name) => `CREATE EXTENSION ${name} SCHEMA public;`).join('')}
    CREATE DOMAIN spot AS geometry(PointZ, 4326); CREATE TYPE mood AS ENUM ('sad', 'so so');
    CREATE TYPE line_of AS (words text, mood mood); CREATE TYPE address AS (first line_of, zip varchar(5), tags text[]);
    CREATE TABLE t (id serial PRIMARY KEY, ${types.map((type, at) => `c${at} ${type} NOT NULL`)},
      old geometry NOT NULL CHECK (st_srid(old) = 25832 AND geometrytype(old) = 'POLYGON' AND st_isvalid(old)))`)
  const set = await mutate(db, db.table('t'), { inserts: 4, updates: 4 }, { owner: 'test', seed: 1 })
  expect(countOps(set, 't')).toEqual([4, 4, 0])
})
