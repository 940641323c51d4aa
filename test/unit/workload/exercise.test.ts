import { describe, expect, test } from 'vitest'
import { apply } from '../../../src/workload/apply.js'
import { exercise } from '../../../src/workload/exercise.js'
import { countOps, useSchemas } from './database.js'

const schemaWith = useSchemas()
const usual = { inserts: 6, updates: 4, deletes: 2 }
const seeds = Array.from({ length: Number(process.env.CDC_TEST_RUNS ?? 1) }, (_, at) => at + 1)

async function run(db, name = 't', options = usual, seed = 1) {
  const { transactions, ...outcome } = await exercise(db, db.table(name), options, { owner: 'test', seed })
  const changes = transactions.flatMap((transaction) => transaction.changes)
  return { ...outcome, changes, made: countOps({ changes }, name) }
}

const table = (columns) => `CREATE TABLE t (id serial PRIMARY KEY, ${columns});`
const parents = (...names) => names.map((name) => `CREATE TABLE ${name} (id serial PRIMARY KEY);`).join('')
const trigger = (when, body) => `
  CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body}; END $$;
  CREATE TRIGGER guard ${when} ON t FOR EACH ROW EXECUTE FUNCTION guard();`

const demanding = {
  'one of four parents': `${parents('a', 'b', 'c', 'd')} ${table(`a int REFERENCES a, b int REFERENCES b,
    c int REFERENCES c, d int REFERENCES d, CHECK (num_nonnulls(a, b, c, d) = 1)`)}`,
  'a parent that follows from a type': `${parents('a', 'b')} ${table(`kind text NOT NULL, a int REFERENCES a, b int REFERENCES b,
    CHECK (CASE kind WHEN 'A' THEN a IS NOT NULL AND b IS NULL WHEN 'B' THEN b IS NOT NULL AND a IS NULL ELSE false END)`)}`,
  'one of twelve columns': table(
    `${[...'abcdefghijkl'].map((name) => `${name} text`)}, CHECK (${[...'abcdefghijkl'].map((name) => `(${name} IS NOT NULL)::int`).join(' + ')} = 1)`,
  ),
  'two parents in order': `${parents('a')} CREATE TABLE t (x int REFERENCES a, y int REFERENCES a, PRIMARY KEY (x, y), CHECK (x < y))`,
  'a parent of one subtype': `CREATE TABLE a (id serial PRIMARY KEY, kind text NOT NULL, UNIQUE (id, kind));
    CREATE TABLE t (id int PRIMARY KEY, kind text NOT NULL CHECK (kind = 'car'), n int, FOREIGN KEY (id, kind) REFERENCES a (id, kind))`,
  'a key narrower than its parent’s': `CREATE TABLE a (id bigint PRIMARY KEY); ${table('a smallint NOT NULL REFERENCES a')}`,
  'an optional parent and nothing else': `${parents('a')} ${table('a int REFERENCES a')}`,
  'a parent that holds one row': `CREATE TABLE a (id boolean PRIMARY KEY CHECK (id)); ${table('a boolean NOT NULL REFERENCES a, n int')}`,
  'no row its own parent': table('up int REFERENCES t CHECK (up <> id), n int'),
  'a deferred circle of one to one': `CREATE TABLE a (id uuid PRIMARY KEY, t int NOT NULL UNIQUE);
    ${table('a uuid NOT NULL UNIQUE REFERENCES a, n int')} ALTER TABLE a ADD FOREIGN KEY (t) REFERENCES t ON DELETE CASCADE DEFERRABLE`,
  sums: table(`net numeric(8,2) NOT NULL CHECK (net > 0), tax numeric(8,2) NOT NULL CHECK (tax >= 0), total numeric(8,2) NOT NULL,
    a int NOT NULL CHECK (a >= 0), b int NOT NULL CHECK (b >= 0), c int NOT NULL CHECK (c >= 0),
    CHECK (total = net + tax), CHECK (a + b + c = 100)`),
  'a chain of equations':
    table(`quantity int NOT NULL CHECK (quantity > 0), price numeric(8,2) NOT NULL CHECK (price > 0),
    net numeric(10,2) NOT NULL, tax numeric(10,2) NOT NULL, total numeric(10,2) NOT NULL, cents int NOT NULL CHECK (cents % 500 = 0),
    CHECK (net = quantity * price), CHECK (tax = round(net * 0.19, 2)), CHECK (total - tax = net)`),
  'columns derived from others':
    table(`body text NOT NULL, hash text NOT NULL CHECK (hash = md5(body)), size int NOT NULL CHECK (length(body) = size),
    month date NOT NULL CHECK (month = date_trunc('month', month)), year int NOT NULL CHECK (year = extract(year FROM month))`),
  'shapes of JSON':
    table(`list jsonb NOT NULL CHECK (jsonb_typeof(list) = 'array' AND jsonb_array_length(list) BETWEEN 2 AND 4),
    doc jsonb NOT NULL CHECK (doc ?& ARRAY['kind', 'size', 'tags'] AND doc->>'kind' IN ('a', 'b')
      AND jsonb_typeof(doc->'tags') = 'array' AND (doc->>'size')::int > 0),
    has jsonb NOT NULL CHECK (has @> '{"version": 2}'), deep json NOT NULL CHECK (deep #>> '{address,city}' IS NOT NULL)`),
  patterns: `CREATE DOMAIN slug AS text CHECK (VALUE ~ '^[a-z0-9]+(?:-[a-z0-9]+)*$' AND length(VALUE) >= 12);
    ${table(String.raw`slug slug NOT NULL UNIQUE, colour char(7) NOT NULL CHECK (colour ~* '^#([[:xdigit:]]{3}){2}$'),
    phone varchar(16) NOT NULL CHECK (phone ~ '^\+[1-9]\d{7,14}$'), version text NOT NULL CHECK (version SIMILAR TO 'v[0-9]+.(alpha|beta)%'),
    contact text NOT NULL CHECK (position('@' IN contact) > 1), path text NOT NULL CHECK (left(path, 1) = '/' AND path !~ '\s'),
    zone text NOT NULL CHECK (timestamptz '2020-01-01' AT TIME ZONE zone IS NOT NULL), digits text NOT NULL CHECK (digits::bigint > 0)`)}`,
  'NULLs that follow a status':
    table(`state text NOT NULL CHECK (state IN ('new', 'paid', 'sent', 'void')), paid timestamptz, sent timestamptz,
    carrier text, reason text, CHECK ((state IN ('paid', 'sent')) = (paid IS NOT NULL)), CHECK ((state = 'sent') = (sent IS NOT NULL)),
    CHECK ((sent IS NULL) = (carrier IS NULL)), CHECK ((state = 'void') = (reason IS NOT NULL)), CHECK (sent > paid)`),
  'dates close together':
    table(`starts timestamptz NOT NULL, ends timestamptz NOT NULL, due date NOT NULL, span interval NOT NULL,
    CHECK (ends > starts AND ends - starts <= '2 hours'), CHECK (due = starts::date + 30), CHECK (span BETWEEN '1 min' AND '1 hour'),
    CHECK (starts > now() - interval '1 day')`),
  arrays: table(
    `tags text[] NOT NULL CHECK (tags <@ '{red,green}' AND cardinality(tags) > 0), days int[] NOT NULL CHECK (0 <= ALL (days) AND 6 >= ALL (days) AND days <> '{}')`,
  ),
  'a function': String.raw`CREATE FUNCTION is_code(code text) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN -- it's strict
      IF code !~ '^[A-Z]{2}\d{6}$' THEN RAISE 'bad code'; END IF; RETURN right(code, 6)::int % 7 = 0; END $$;
    ${table('code text NOT NULL UNIQUE CHECK (is_code(code))')}`,
  'a check on a generated column': table(
    `a int NOT NULL, b int NOT NULL, area int GENERATED ALWAYS AS (a * b) STORED CHECK (area BETWEEN 1 AND 50)`,
  ),
  'periods that may not overlap': table(
    'starts date NOT NULL, ends date NOT NULL, EXCLUDE USING gist (daterange(starts, ends) WITH &&)',
  ),
  'a partial unique index': `${table('main boolean NOT NULL, note text')} CREATE UNIQUE INDEX ON t ((true)) WHERE main`,
  'a sequence behind its rows': `CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int);
    INSERT INTO t OVERRIDING SYSTEM VALUE SELECT generate_series(1, 2000)`,
  'nothing but a key': 'CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY)',
  'rows that break a NOT VALID check': `${table('a int NOT NULL, b text')} INSERT INTO t (a) SELECT -generate_series(1, 500);
    ALTER TABLE t ADD CHECK (a % 1000 = 7) NOT VALID`,
  'partitions by expression and hash, with foreign keys of their own': `${parents('a')}
    CREATE TABLE t (id int NOT NULL, at timestamp NOT NULL, a int NOT NULL) PARTITION BY LIST (extract(year FROM at));
    CREATE TABLE t1 PARTITION OF t FOR VALUES IN (2031) PARTITION BY HASH (id);
    CREATE TABLE t2 PARTITION OF t1 FOR VALUES WITH (MODULUS 16, REMAINDER 3); ALTER TABLE t2 ADD FOREIGN KEY (a) REFERENCES a`,
  'a trigger that raises': `${table('state text NOT NULL, note text')}
    ${trigger('BEFORE INSERT OR UPDATE', `IF NEW.state NOT IN ('draft', 'final') THEN RAISE 'no' USING ERRCODE = '42501'; END IF; RETURN NEW`)}`,
  'a trigger that only rows like the others pass': `${table('a text NOT NULL, b text NOT NULL, note text')} INSERT INTO t (a, b) VALUES ('x', md5('x'));
    ${trigger('BEFORE INSERT OR UPDATE', `IF NEW.b <> md5(NEW.a) THEN RAISE 'no'; END IF; RETURN NEW`)}`,
  'rules for some rows': `${table('n int NOT NULL')} CREATE RULE i AS ON INSERT TO t WHERE NEW.n % 2 = 0 DO INSTEAD NOTHING;
    CREATE RULE d AS ON DELETE TO t WHERE OLD.n < 0 DO INSTEAD NOTHING`,
  'a cascade that is refused further down': `${table('n int')} INSERT INTO t (n) SELECT generate_series(1, 2000);
    CREATE TABLE b (id int PRIMARY KEY REFERENCES t ON DELETE CASCADE); INSERT INTO b SELECT id FROM t;
    CREATE TABLE c (id int PRIMARY KEY REFERENCES b ON DELETE RESTRICT); INSERT INTO c TABLE b`,
  'an unknown type of which it has a value': `${table('r regproc NOT NULL, n int')} INSERT INTO t (r) VALUES ('now')`,
}

test.each(Object.entries(demanding))('makes every change to a table with %s', async (_, sql) => {
  for (const seed of seeds) {
    const db = await schemaWith(sql)
    expect(await run(db, 't', usual, seed)).toMatchObject({ made: [6, 4, 2], skipped: [], refused: [] })
    await db.close()
  }
})

test('a search replays from its seed', async () => {
  const changes = async () => (await run(await schemaWith(demanding.patterns))).changes
  expect(await changes()).toEqual(await changes())
})

test('closes a circle that can be deferred only on its own side', async () => {
  const db = await schemaWith(`CREATE TABLE a (id serial PRIMARY KEY, t int NOT NULL);
    ${table('a int NOT NULL REFERENCES a DEFERRABLE, n int')} ALTER TABLE a ADD FOREIGN KEY (t) REFERENCES t`)
  expect(await run(db)).toMatchObject({ made: [7, 4, 2], skipped: [] })
})

test('keeps to the policies of row-level security', async () => {
  const db =
    await schemaWith(`${table('tenant text NOT NULL, n int')} ALTER TABLE t ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON t USING (tenant = current_user); CREATE ROLE tenant LOGIN REPLICATION PASSWORD 'tenant'`)
  await db.query(`GRANT ALL ON SCHEMA ${db.schema} TO tenant; GRANT ALL ON t, t_id_seq TO tenant`)
  const { made, changes } = await run(db.reopen('tenant:tenant'))
  expect(made).toEqual([6, 4, 2])
  expect(changes[0].after.tenant).toBe('tenant')
})

describe('makes what it can, and says why not the rest', () => {
  const singleton = 'CREATE TABLE t (id boolean PRIMARY KEY DEFAULT true CHECK (id), v text);'
  const noRows = { update: 'it has no rows', delete: 'no row is left' }
  test.each([
    [singleton, [1, 4, 0], { delete: 'only one row' }],
    [
      `${singleton} INSERT INTO t DEFAULT VALUES`,
      [0, 4, 0],
      { insert: /no unused value.*"t_pkey"/, delete: 'only one row' },
    ],
    [`CREATE TYPE e AS ENUM ('a', 'b', 'c'); CREATE TABLE t (id e PRIMARY KEY, n int)`, [3, 4, 2], {}],
    ['CREATE TABLE t (id boolean PRIMARY KEY)', [2, 0, 1], { update: /no unused value|no column/ }],
    ['CREATE TABLE t ()', [6, 0, 2], { update: 'no column that can be written' }],
    [
      table('n int') + trigger('BEFORE UPDATE OR DELETE', `RAISE 'append only'`),
      [6, 0, 0],
      { update: 'append only', delete: 'append only' },
    ],
    [
      table('n int') + trigger('BEFORE INSERT', 'RETURN NULL'),
      [0, 0, 0],
      { insert: 'a trigger or a rule discards', ...noRows },
    ],
    [
      table('n int') + trigger('BEFORE INSERT', 'PERFORM missing()'),
      [0, 0, 0],
      { insert: 'missing() does not exist', ...noRows },
    ],
    [
      `${table('gone boolean')} CREATE RULE soft AS ON DELETE TO t DO INSTEAD UPDATE t SET gone = true WHERE id = OLD.id`,
      [6, 4, 0],
      { delete: 'a trigger or a rule keeps' },
    ],
    ['CREATE TABLE t (id int) PARTITION BY RANGE (id)', [0, 0, 0], { insert: 'no partition', ...noRows }],
    [
      `CREATE TABLE a (id int PRIMARY KEY CHECK (false)); ${table('a int NOT NULL REFERENCES a')}`,
      [0, 0, 0],
      { insert: /needs a row of a, .*"a_check"/, ...noRows },
    ],
    [
      'CREATE UNLOGGED TABLE t (id int)',
      [0, 0, 0],
      { insert: 'unlogged', update: 'unlogged', delete: 'unlogged' },
    ],
  ])('%#: %s', async (sql, made, reasons) => {
    const skipped = Object.entries(reasons).map(([op, reason]) => ({
      op,
      reason: reason instanceof RegExp ? expect.stringMatching(reason) : expect.stringContaining(reason),
      advice: expect.stringContaining(`tables.t.generate.${op}s`),
    }))
    expect(await run(await schemaWith(sql))).toMatchObject({ made, skipped, refused: [] })
  })

  test('and its advice can be followed', async () => {
    const db = await schemaWith(
      table(`code text NOT NULL CHECK (md5(code) = '5ebe2294ecd0e0f08eab7690d2a6ee69'), n int`),
    )
    expect((await run(db)).skipped[0].advice).toContain('Give values for code in tables.t.generate.columns')
    expect((await run(db, 't', { ...usual, columns: { code: 'secret' } })).made).toEqual([6, 4, 2])
  })
})

test.each([
  ['CREATE TABLE t (n int)', 6],
  ['CREATE TABLE t (n int) PARTITION BY LIST (n); CREATE TABLE t1 PARTITION OF t DEFAULT', 6],
  ['CREATE TABLE t (n int CHECK (false))', 0],
])('tells of a published table without a replica identity: %s', async (sql, inserts) => {
  const db = await schemaWith(sql)
  await db.query(`CREATE PUBLICATION ${db.schema} FOR TABLE t`)
  expect(await run(db)).toMatchObject({ made: [inserts, 0, 0], refused: ['update', 'delete'] })
})

test('does not blame a table for its child’s lack of a replica identity', async () => {
  const db = await schemaWith(
    `${table('n int')} CREATE TABLE child (t int REFERENCES t ON DELETE CASCADE); CREATE TABLE heir () INHERITS (t)`,
  )
  await db.query(`CREATE PUBLICATION ${db.schema} FOR TABLE t, child`)
  const skipped = [{ op: 'delete', reason: expect.stringContaining('"child"') }]
  expect(await run(db)).toMatchObject({ made: [6, 4, 0], skipped, refused: [] })
})

test('leaves the rows of a table that inherits alone', async () => {
  const db = await schemaWith(
    `${table('n int')} CREATE TABLE heir () INHERITS (t); INSERT INTO heir SELECT generate_series(1, 99), 0`,
  )
  const before = await db.table('heir').rows()
  expect((await run(db)).made).toEqual([6, 4, 2])
  const explicit = [
    { insert: { id: 50 } },
    { update: { id: 50, n: 1 } },
    { delete: { id: 50 } },
    { truncate: true },
  ]
  const { changes } = await apply(db, db.table('t'), explicit, { owner: 'test' })
  expect(changes.map((change) => change.table)).toEqual(['t', 't', 't', 't'])
  expect(await db.table('heir').rows()).toEqual(before)
})

test('names tables as db.table() reads them', async () => {
  const db = await schemaWith(`CREATE SCHEMA "e.u"; CREATE TABLE "a.b" (id serial PRIMARY KEY);
    CREATE TABLE "e.u"."it's ""x"".y" (id serial PRIMARY KEY, "a.b" int NOT NULL REFERENCES "a.b", "$$" int NOT NULL CHECK ("$$" - 7 = "a.b"))`)
  const name = `"e.u"."it's ""x"".y"`
  const { made, changes } = await run(db, name)
  expect(made).toEqual([6, 4, 2])
  expect(new Set(changes.map((change) => change.table))).toEqual(new Set([name, '"a.b"']))
})
