import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { mutate } from '../../../src/workload/mutate.js'
import { countOps, fixtureSql, replay, useSchemas } from './database.js'

const schemaWith = useSchemas()
const usual = { inserts: 20, updates: 10, deletes: 5 }
const run = (db, name, options = usual, seed = 1) =>
  mutate(db, db.table(name), options, { owner: 'test', seed })

test('changes every table of the fixtures, seeded or emptied, in any order', async () => {
  const tables = ['customers', 'order_items', 'orders', 'products', 'todos']
  const order = fc.shuffledSubarray(tables, { minLength: tables.length })
  const property = fc.asyncProperty(order, fc.boolean(), fc.nat(), async (names, emptied, seed) => {
    const db = await schemaWith(`${fixtureSql} ${emptied ? `TRUNCATE ${tables}` : ''}`)
    expect(await db.tables()).toEqual(tables)
    for (const name of names) expect(countOps(await run(db, name, usual, seed), name)).toEqual([20, 10, 5])
    await db.close()
  })
  const examples = [[tables.toReversed(), true, 1]]
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.CDC_TEST_RUNS ?? 3), examples })
}, 600_000)

test('a seed replays, and another gives other changes', async () => {
  const session = async (seed) => {
    const db = await schemaWith(fixtureSql)
    const sets = []
    for (const name of await db.tables())
      sets.push(await run(db, name, { inserts: 9, updates: 4, deletes: 2, seed }))
    expect(sets.map((set) => set.seed)).toEqual(sets.map(() => seed))
    return sets.map((set) => set.changes)
  }
  const first = await session(7)
  expect(await session(7)).toEqual(first)
  expect(await session(8)).not.toEqual(first)
})

test('one seed serves again on a table that has its rows already', async () => {
  const db = await schemaWith('CREATE TABLE t (id uuid PRIMARY KEY)')
  for (let round = 0; round < 3; round++) await run(db, 't', { inserts: 220 })
  expect(await db.table('t').rows()).toHaveLength(660)
})

test('values include NULLs, defaults, other scripts, quotes, microseconds and wide integers', async () => {
  const db = await schemaWith(
    `CREATE TABLE t (id serial PRIMARY KEY, note text DEFAULT 'none', a text, b text, c text, at timestamp NOT NULL, big bigint NOT NULL)`,
  )
  const rows = (await run(db, 't', { inserts: 200 })).changes.map((change) => change.after)
  const notes = rows.flatMap((row) => [row.note, row.a, row.b, row.c])
  expect(notes).toEqual(expect.arrayContaining([null, '', 'none']))
  for (const pattern of [/\P{ASCII}/u, /'/, /"/, /\\/]) expect(notes.join()).toMatch(pattern)
  expect(rows.some((row) => /\.\d{6}$/.test(row.at))).toBe(true)
  expect(rows.some((row) => row.big > 2n ** 53n)).toBe(true)
  expect(rows.map((row) => row.id)).toEqual(rows.map((_, at) => at + 1))
})

const definitions = [
  ...['boolean', 'smallint', 'integer', 'bigint', 'real', 'double precision', 'money', 'oid'],
  ...['numeric', 'numeric(3,3)', 'numeric(5,-2)', 'numeric(2,4)', 'numeric(50,20)'],
  ...['text', 'varchar(1)', 'char(3)', '"char"', 'bytea', 'uuid', 'json', 'jsonb', 'xml', 'tsvector'],
  ...['date', 'time', 'time(0)', 'timetz', 'timestamp(3)', 'timestamptz', 'interval', 'interval second(2)'],
  ...['bit', 'bit(9)', 'varbit(5)', 'inet', 'cidr', 'macaddr', 'macaddr8', 'point'],
  ...['int[]', 'varchar(2)[]', 'jsonb[]', 'mood[]', 'timestamptz[]', 'int4range', 'tstzrange', 'daterange'],
  ...['mood', 'percent', 'small_percent', `text DEFAULT 'it''s'`, 'bigint UNIQUE', 'varchar(9) UNIQUE'],
]
const checks = [
  'int CHECK (@ BETWEEN -7 AND -5)',
  'bigint CHECK (@ > 9223372036854775800)',
  'int CHECK (@ < -2000000 OR @ IN (3, 4))',
  'int CHECK (@ % 2 = 0)',
  'numeric(6,3) CHECK (0.001 < @ AND @ < 0.004)',
  'real CHECK (@ >= 0 AND @ <= 1)',
  `text CHECK (@ IN ('a b', 'it''s', 'é'))`,
  `varchar(20) CHECK (@ IN ('x', 'y', 'z') AND @ NOT IN ('y', 'q'))`,
  `mood CHECK (@ <> 'sad')`,
  'text CHECK (length(@) = 40)',
  'varchar(30) CHECK (char_length(trim(@)) BETWEEN 25 AND 28)',
  `text CHECK (@ LIKE 'INV-%-__')`,
  String.raw`text CHECK (@ ~ '^[A-Z]{3}-\d{4}$')`,
  'text CHECK (@ = upper(@))',
  `date CHECK (@ > current_date)`,
  `timestamp CHECK (@ >= '2030-01-01 00:00:00.5' AND @ < '2030-01-01 00:00:00.6')`,
  `time CHECK (@ BETWEEN '09:00' AND '09:01')`,
  'int[] CHECK (cardinality(@) = 6)',
  'bytea CHECK (octet_length(@) = 32)',
]
const types = `
  CREATE TYPE mood AS ENUM ('sad', 'so so', 'glad');
  CREATE DOMAIN percent AS int CHECK (VALUE BETWEEN 0 AND 100);
  CREATE DOMAIN small_percent AS percent CHECK (VALUE < 3);`
const column = (name, definition) => `${name} ${definition.replaceAll('@', name)}`

test('makes every type, and meets every simple CHECK, all in one row', async () => {
  const columns = [...definitions, ...checks].map((item, at) => `${column(`"C ${at}"`, item)} NOT NULL`)
  const db = await schemaWith(`${types} CREATE TABLE t (id int PRIMARY KEY, ${columns})`)
  const set = await run(db, 't')
  expect(countOps(set, 't')).toEqual([20, 10, 5])
  expect(replay([], set.changes)).toEqual(replay(await db.table('t').rows(), []))
})

test('on any schema, the log leads to the rows, and every update changes something', async () => {
  const db = await schemaWith(types)
  const keys = [
    'id serial PRIMARY KEY',
    'id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY',
    'id uuid PRIMARY KEY DEFAULT gen_random_uuid()',
    'id varchar(4) PRIMARY KEY',
    'id date, "Part" text, PRIMARY KEY (id, "Part")',
    'id smallint',
  ]
  const anyColumn = fc.tuple(fc.constantFrom(...definitions, ...checks), fc.constantFrom('', ' NOT NULL'))
  const shapes = fc.tuple(fc.constantFrom(...keys), fc.array(anyColumn, { maxLength: 5 }), fc.nat())
  const property = fc.asyncProperty(shapes, async ([key, columns, seed]) => {
    const rest = columns.map(([item, required], at) => column(`c${at}`, item) + required)
    await db.query(
      `DROP TABLE IF EXISTS t; CREATE TABLE t (${[key, ...rest]}); ALTER TABLE t REPLICA IDENTITY FULL`,
    )
    const set = await run(db, 't', { inserts: 6, updates: 8, deletes: 2, transactions: 2 }, seed)
    expect(countOps(set, 't')).toEqual([6, 8, 2])
    expect(set.transactions).toHaveLength(2)
    for (const { before, after } of set.changes) expect(after).not.toEqual(before)
    expect(replay([], set.changes)).toEqual(replay(await db.table('t').rows(), []))
  })
  await fc.assert(property, { seed: 3, numRuns: 20 })
})

test.each(
  Object.entries({
    'a chain of empty parents': `
      CREATE TABLE a (id uuid PRIMARY KEY); CREATE TABLE b (id serial PRIMARY KEY, a uuid NOT NULL REFERENCES a);
      CREATE TABLE t (id int PRIMARY KEY, b int NOT NULL REFERENCES b DEFERRABLE INITIALLY DEFERRED)`,
    'a join table': `
      CREATE TABLE a (id serial PRIMARY KEY); CREATE TABLE b (id text PRIMARY KEY);
      CREATE TABLE t (a int REFERENCES a, b text REFERENCES b, PRIMARY KEY (a, b))`,
    'one row for each parent': `
      CREATE TABLE a (id serial PRIMARY KEY); CREATE TABLE t (id int PRIMARY KEY REFERENCES a, note text)`,
    'foreign keys that share a column': `
      CREATE TABLE tenants (id serial PRIMARY KEY); INSERT INTO tenants SELECT FROM generate_series(1, 3);
      CREATE TABLE a (tenant int REFERENCES tenants, id int, PRIMARY KEY (tenant, id));
      CREATE TABLE b (LIKE a INCLUDING ALL);
      CREATE TABLE t (id serial PRIMARY KEY, tenant int NOT NULL REFERENCES tenants, a int NOT NULL, b int NOT NULL,
        FOREIGN KEY (tenant, a) REFERENCES a, FOREIGN KEY (tenant, b) REFERENCES b)`,
    'a tree that cascades': 'CREATE TABLE t (id serial PRIMARY KEY, up int REFERENCES t ON DELETE CASCADE)',
    'a tree in which every row has a parent':
      'CREATE TABLE t (id serial PRIMARY KEY, up int NOT NULL REFERENCES t, note text)',
    'tables that refer to each other': `
      CREATE TABLE a (id serial PRIMARY KEY, t int); CREATE TABLE t (id serial PRIMARY KEY, a int NOT NULL REFERENCES a);
      ALTER TABLE a ADD FOREIGN KEY (t) REFERENCES t`,
    partitions: `
      CREATE TABLE t (id int, day date, note text, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
      CREATE TABLE t1 PARTITION OF t FOR VALUES FROM ('2031-01-01') TO ('2031-01-03');
      CREATE TABLE t2 PARTITION OF t FOR VALUES FROM ('2031-02-01') TO ('2031-02-03')`,
    'CHECKs across columns': `
      CREATE TABLE t (id serial PRIMARY KEY, low int NOT NULL, high int NOT NULL CHECK (high > low), a text, b text,
        state text NOT NULL, done date, CHECK (num_nonnulls(a, b) = 1),
        CHECK (state = 'open' AND done IS NULL OR state = 'done' AND done IS NOT NULL))`,
    'a generated column': `
      CREATE TABLE t (id serial PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (n * 2) STORED)`,
    'an exclusion constraint and an index on an expression': `
      CREATE TABLE t (id serial PRIMARY KEY, stay daterange NOT NULL, code char(2) NOT NULL, EXCLUDE USING gist (stay WITH &&));
      CREATE UNIQUE INDEX ON t (lower(code))`,
    'an email pattern': String.raw`
      CREATE TABLE t (id serial PRIMARY KEY, email text NOT NULL CHECK (email ~* '^[^@\s]+@[^@\s]+\.[a-z]{2,}$'))`,
    'optional columns of unknown types': `
      CREATE TABLE t (id serial PRIMARY KEY, p regproc, n int, c regproc NOT NULL DEFAULT 'now')`,
    'names that need quotes': `
      CREATE TABLE t ("the ""id""" int PRIMARY KEY, "select" text CHECK ("select" IN ('a', 'b')), "x[y]:z" int, own int)`,
  }),
)('copes with %s', async (_, sql) => {
  expect(countOps(await run(await schemaWith(sql), 't'), 't')).toEqual([20, 10, 5])
})

test('reports what triggers and cascades stored', async () => {
  const db = await schemaWith(`
    CREATE TABLE t (id int PRIMARY KEY, note text); CREATE TABLE child (id int PRIMARY KEY REFERENCES t ON DELETE CASCADE);
    INSERT INTO t VALUES (1); INSERT INTO child VALUES (1);
    CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.note = 'stamped'; RETURN NEW; END $$;
    CREATE TRIGGER stamp BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION stamp()`)
  expect((await run(db, 't', { deletes: 1 })).changes).toEqual([
    { op: 'delete', table: 't', key: { id: 1 } },
    { op: 'delete', table: 'child', key: { id: 1 } },
  ])
  expect((await run(db, 't', { inserts: 1 })).changes[0].after.note).toBe('stamped')
})

test('deletes leave the updated rows alone while there are others', async () => {
  const db = await schemaWith('CREATE TABLE t (id serial PRIMARY KEY, n int)')
  const { changes } = await run(db, 't', { inserts: 10, updates: 5, deletes: 5 })
  expect(new Set(changes.slice(10).map((change) => change.key.id)).size).toBe(10)
})

test('generators and constants override the generated values', async () => {
  const db = await schemaWith('CREATE TABLE t (id int PRIMARY KEY, word text, doc jsonb, at timestamptz)')
  const columns = {
    id: (_, { index }) => 100 + index,
    word: async (faker, { op }) => `${op} ${faker.number.int({ min: 4, max: 4 })}`,
    doc: [1, { a: null }],
    at: new Date('2020-02-02T02:02:02.002Z'),
  }
  const { changes } = await run(db, 't', { inserts: 2, updates: 1, columns })
  const rest = { doc: '[1, {"a": null}]', at: '2020-02-02T02:02:02.002Z' }
  expect(changes.map((change) => change.after)).toEqual([
    { id: 100, word: 'insert 4', ...rest },
    { id: 101, word: 'insert 4', ...rest },
    { id: expect.any(Number), word: 'update 4', ...rest },
  ])
})

test('writers at once neither fail nor get each other’s changes', async () => {
  const db = await schemaWith(fixtureSql)
  const names = ['orders', 'order_items', 'customers', 'orders', 'order_items', 'products']
  const sets = await Promise.all(names.map((name) => run(db.reopen(), name)))
  expect(sets.map((set, at) => countOps(set, names[at]))).toEqual(names.map(() => [20, 10, 5]))
  expect(new Set(sets.flatMap((set) => set.transactions.map(({ id }) => id))).size).toBe(names.length)
})

test('more calls at once than there are connections all finish', async () => {
  const db = await schemaWith('CREATE TABLE t (id serial PRIMARY KEY)')
  await Promise.all(Array.from({ length: 45 }, () => run(db, 't', { inserts: 1 })))
  expect(await db.table('t').rows()).toHaveLength(45)
})

describe('a request that cannot be met says why, and changes nothing', () => {
  const plain = 'CREATE TABLE t (id int PRIMARY KEY, n int GENERATED ALWAYS AS (id) STORED)'
  test.each([
    [plain, { updates: 1 }, 'cannot update t: it has no rows'],
    [plain, { inserts: 2, deletes: 3 }, 'cannot delete from t: no row is left'],
    [plain, {}, 'needs at least one change'],
    [plain, { insert: 1 }, 'Unrecognized key: "insert"'],
    [plain, { inserts: -1 }, 'at inserts'],
    [plain, { inserts: 1e9 }, 'at most 100000 a call'],
    [plain, { inserts: 1, columns: { ID: 1 } }, "t has no column 'ID'. Its columns are: id, n."],
    [plain, { inserts: 1, columns: { n: 1 } }, 'Postgres computes t.n'],
    [
      plain,
      { inserts: 1, columns: { id: () => Promise.reject(new Error('mine')) } },
      'The generator of t.id threw: mine',
    ],
    ['CREATE TABLE t (id boolean PRIMARY KEY)', { inserts: 3 }, 'violates unique constraint "t_pkey"'],
    [`CREATE TABLE t (a text NOT NULL CHECK (md5(a) = ''))`, { inserts: 1 }, /"t_a_check".*a generator/],
    ['CREATE TABLE t (c regproc NOT NULL)', { inserts: 1 }, 'no value of type regproc can be made for c'],
    ['CREATE UNLOGGED TABLE t (id int)', { inserts: 1 }, 'no change of it is logged'],
    [
      `CREATE TABLE a (id int PRIMARY KEY, t int NOT NULL); CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL REFERENCES a);
       ALTER TABLE a ADD FOREIGN KEY (t) REFERENCES t`,
      { inserts: 1 },
      'each need a row of the other first',
    ],
  ])('%#: %s', async (sql, options, message) => {
    const db = await schemaWith(sql)
    await expect(run(db, 't', options)).rejects.toThrow(message)
    expect(await db.table('t').rows()).toEqual([])
  })
})
