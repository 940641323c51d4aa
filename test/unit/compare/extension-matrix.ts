import type { Matrix } from './type-matrix.js'

export const extensionTypes = `
  CREATE EXTENSION postgis;
  CREATE EXTENSION vector;
  CREATE EXTENSION citext;
  CREATE EXTENSION ltree;
  CREATE TYPE address AS (street text, number int, since timestamptz, rent numeric(8,2), tags text[]);
  CREATE TYPE visit AS (place address, spot geometry, paid boolean);
  CREATE TYPE size AS ENUM ('s', 'm', 'x l');
  CREATE DOMAIN site AS geometry(Point, 4326);
  CREATE DOMAIN embedding AS vector(2);
  CREATE DOMAIN home AS address;
  CREATE DOMAIN document AS tsvector;
  CREATE DOMAIN photo AS bytea;
  CREATE DOMAIN email AS citext;
  CREATE TYPE floatrange AS RANGE (subtype = float8)`

const addresses = [
  '(Main,1,2024-03-01T00:00Z,1.50,{a})',
  '(Main,1,2024-03-01T00:00:00.000001Z,1.50,{a})',
  '("é, ""\\\\(x)",1,,,"{a,""b c""}")',
  '("",,,,)',
  '(,,,,)',
]

/** As in type-matrix.ts: neighbours differ as little as they can. */
export const shapes: Matrix = {
  geometry: [
    'SRID=4326;POINT(1 0.3)',
    'SRID=4326;POINT(1 0.30000000000000004)',
    'SRID=3857;POINT(1 0.30000000000000004)',
    'POINT(1 0.30000000000000004)',
    'POINT Z(1 2 3)',
    'POINT M(1 2 3)',
    'SRID=4326;POINT ZM(1 2 3 4)',
    'LINESTRING(0 0,1 1)',
    'POLYGON((0 0,4 0,4 4,0 0),(1 1,2 1,2 2,1 1))',
    'SRID=4326;MULTIPOLYGON Z(((0 0 1,4 0 1,4 4 1,0 0 1)))',
    'GEOMETRYCOLLECTION(POINT(1 2),MULTILINESTRING((0 0,1 1)))',
    'CURVEPOLYGON(COMPOUNDCURVE(CIRCULARSTRING(0 0,1 1,2 0),(2 0,0 0)))',
    'TIN Z(((0 0 0,0 0 1,0 1 0,0 0 0)))',
    'POINT EMPTY',
    'POLYGON EMPTY',
    'GEOMETRYCOLLECTION EMPTY',
  ],
  geography: ['POINT(1 2)', 'POINT(2 1)', 'SRID=4269;POINT(2 1)', 'LINESTRING Z(0 0 1,1 1 1)', 'POINT EMPTY'],
  'geometry[]': ['{POINT(1 2):POINT(3 4)}', '{POINT(1 2):NULL}', '{SRID=4326;POINT(1 2)}', '{}'],
  'geography[]': ['{POINT(1 2):POINT(3 4)}', '{POINT(1 2)}'],
  site: ['SRID=4326;POINT(1 2)', 'SRID=4326;POINT(1 3)'],
  vector: ['[0.1,2]', '[0.10000001,2]', '[3.4028235e38,1e-45,-0]', '[1]'],
  halfvec: ['[0.1,2]', '[0.1001,2]', '[65504,6e-8]'],
  sparsevec: [
    '{1:0.1,3:2}/5',
    '{1:0.10000001,3:2}/5',
    '{2:0.10000001,3:2}/5',
    '{2:0.10000001,3:2}/6',
    '{}/6',
    '{40000:1}/50000',
  ],
  'vector[]': ['{"[1,2]","[3,4]"}', '{"[1,2]",NULL}', '{}'],
  embedding: ['[0.1,2]', '[0.2,2]'],
  address: addresses,
  home: addresses,
  'address[]': ['{"(a,1,,,)",NULL}', '{"(a,2,,,)"}', '{}'],
  visit: ['("(a,1,,,)",POINT(1 2),t)', '("(a,2,,,)",POINT(1 2),t)', '(,,f)'].map((text) =>
    text.replace(/POINT\(1 2\)/, '"$&"'),
  ),
}

export const others: Matrix = {
  citext: ['a', 'A', ''],
  'citext[]': ['{a}', '{A}'],
  email: ['a', 'A'],
  ltree: ['a.b', 'a.c', ''],
  'ltree[]': ['{a.b}', '{a.c}'],
  lquery: ['a.*', 'b.*'],
  tsquery: ['a & b', 'a | b'],
  document: ['a b', 'a:1 b'],
  photo: ['\\x00', '\\x41', '\\x5c783431'],
  'tsvector[]': ['{a}', '{b}'],
  box: ['(1,1),(0,0)', '(1,0.30000000000000004),(0,0)'],
  'box[]': ['{(1,1),(0,0);(2,2),(0,0)}', '{(1,1),(0,0)}'],
  polygon: ['((0,0),(1,1),(1,0))', '((0,0),(1,2),(1,0))', '((0,0),(1,2),(1,0),(0,0))'],
  line: ['{1,-1,0}', '{1,-1,0.5}'],
  lseg: ['[(0,0),(1,1)]', '[(1,1),(0,0)]'],
  circle: ['<(0,0),1>', '<(0,0),2>'],
  path: ['[(0,0),(1,1)]', '((0,0),(1,1))'],
  'point[]': ['{"(1,2)"}', '{"(2,1)"}'],
  'size[]': ['{s,"x l"}', '{s,m}', '{}'],
  nummultirange: ['{[1.50,2)}', '{[1.51,2)}', '{}'],
  datemultirange: ['{[2024-02-29,2024-03-01)}', '{[2024-02-29,)}'],
  tstzmultirange: ['{[2024-10-27T02:30+02,)}', '{[2024-10-27T02:30+01,)}'],
  floatrange: ['[0.3,1)', '[0.30000000000000004,1)', 'empty'],
  'oid[]': ['{4294967295}', '{1}'],
  name: ['a', 'é', ''],
  'name[]': ['{a}', '{b}'],
  '"char"': ['a', 'A', ''],
  regclass: ['pg_class', 'pg_type'],
  pg_lsn: ['0/1', '1/0'],
  jsonpath: ['$.a', '$.b'],
}

/** The values that Debezium loses, by type. docs/types.md lists them. */
export const lostValues = {
  sparsevec: /50000/,
  'vector[]': /NULL/,
  'address[]': /NULL/,
  'box[]': /./,
  polygon: /\(0,0\)\)$/,
}

/** Debezium leaves these columns out of its events. */
export const lostTypes = ['point[]', 'name[]']
