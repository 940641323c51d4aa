import fc from 'fast-check'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { quoteName } from '../../../src/model/sql.js'
import { openPostgres } from '../../../src/stores/postgres/catalog.js'
import { apply } from '../../../src/workload/apply.js'
import { capture } from '../../../src/workload/capture.js'
import { createTable } from '../../../src/workload/create-table.js'
import { mutate } from '../../../src/workload/mutate.js'
import { queryAs } from '../../../src/workload/ownership.js'
import { deriveSeed, runSeed } from '../../../src/workload/seed.js'
import { useSchemas } from './database.js'

const schemaWith = useSchemas()
const me = { owner: 'me' }
const notes = 'CREATE TABLE t (id int PRIMARY KEY, note text);'
const idsOf = ({ changes }) => changes.map((change) => change.key.id)
const slots = (db) => db.query('SELECT slot_name, confirmed_flush_lsn FROM pg_replication_slots')

describe('apply', () => {
  test('returns each item as a transaction, with what was stored', async () => {
    const db = await schemaWith(
      `CREATE TABLE t (id int PRIMARY KEY, price numeric(5,2), note text DEFAULT 'none')`,
    )
    const started = Date.now()
    const { transactions } = await apply(
      db,
      db.table('t'),
      [
        [{ insert: { id: 1, price: 1.005, note: undefined } }, { update: { id: 1, note: null } }],
        { update: { id: 2 }, where: { id: 1, note: null } },
        { delete: { id: 2 } },
        { truncate: true },
      ],
      me,
    )
    expect(transactions.map(({ changes }) => changes)).toEqual([
      [
        { op: 'insert', table: 't', key: { id: 1 }, after: { id: 1, price: '1.01', note: 'none' } },
        { op: 'update', table: 't', key: { id: 1 }, after: { id: 1, price: '1.01', note: null } },
      ],
      [
        {
          op: 'update',
          table: 't',
          key: { id: 2 },
          oldKey: { id: 1 },
          after: { id: 2, price: '1.01', note: null },
        },
      ],
      [{ op: 'delete', table: 't', key: { id: 2 } }],
      [{ op: 'truncate', table: 't', key: {} }],
    ])
    expect(transactions[0].committedAt).toBeGreaterThanOrEqual(started)
    expect(transactions[3].committedAt).toBeLessThanOrEqual(Date.now())
  })

  test('any name and any text come back as they went in', async () => {
    const db = await schemaWith()
    const pieces = fc.constantFrom(
      ...'\'"\\[]:., \né',
      'null',
      'new-tuple:',
      ' a[text]:',
      'unchanged-toast-datum',
    )
    const name = fc.string({ unit: pieces, minLength: 1, maxLength: 2 })
    const property = fc.asyncProperty(
      name,
      name,
      fc.string({ unit: pieces }),
      async (title, column, text) => {
        const table = await createTable(db, { [column]: 'text', list: 'text[]' }, { name: quoteName(title) })
        const row = { [column]: text, list: [text, null] }
        const { changes } = await apply(
          db,
          table,
          [[{ insert: row }, { update: { list: null }, where: row }]],
          me,
        )
        expect(changes[1]).toMatchObject({ before: row, after: { ...row, list: null } })
        expect(db.table(changes[1].table).sqlName).toBe(table.sqlName)
        await db.query(`DROP TABLE ${table.sqlName}`)
      },
    )
    await fc.assert(property, { seed: 1, numRuns: 30 })
  })

  test('an unchanged large value is named, or given where the log has it', async () => {
    const db = await schemaWith(`CREATE TABLE t (id int PRIMARY KEY, n int, big text);
      ALTER TABLE t ALTER big SET STORAGE EXTERNAL`)
    const big = `'${'x'.repeat(99)}`.repeat(60_000)
    const run = async (...changes) => (await apply(db, db.table('t'), changes, me)).changes
    const [inserted, updated] = await run({ insert: { id: 1, big } }, { update: { id: 1, n: 1 } })
    expect(inserted.after.big === big).toBe(true)
    expect(updated).toEqual({
      op: 'update',
      table: 't',
      key: { id: 1 },
      after: { id: 1, n: 1 },
      unchanged: ['big'],
    })
    await db.query('ALTER TABLE t REPLICA IDENTITY FULL')
    const [full] = await run({ update: { id: 1, n: 2 } })
    expect([full.after.big === big, full.unchanged]).toEqual([true, undefined])
  })

  test.each([
    [[[{ insert: { id: 2 } }, { update: { id: 9, note: 'x' } }]], 'item 1 to t: no row matches {"id":9}.'],
    [[[], { delete: { id: 9 } }], 'item 2 to t: no row matches {"id":9}. The items before it are committed.'],
    [[{ insert: { id: 1 } }], 'duplicate key value'],
    [[{ insert: { id: 2 } }, { insert: { nope: 1 } }], "t has no column 'nope'"],
    [[{ delete: {} }], 'Say which row of t is meant'],
    [[{ delete: { id: undefined } }], 'Say which row of t is meant'],
    [[{ update: { note: 'x' } }], 'give its key (id)'],
    [[{ update: { id: 1 } }], 'sets no column'],
    [[{ op: 'insert' }], 'expected { insert: row }'],
  ])('refuses %j', async (changes, message) => {
    const db = await schemaWith(`${notes} INSERT INTO t VALUES (1)`)
    await expect(apply(db, db.table('t'), changes, me)).rejects.toThrow(message)
    expect(await db.table('t').rows()).toEqual([{ id: 1, note: null }])
    expect(await slots(db)).toEqual([])
  })
})

describe('capture', () => {
  test('has what was committed meanwhile, asynchronously too, and nothing rolled back', async () => {
    const db = await schemaWith(`${notes} INSERT INTO t VALUES (1)`)
    const work = async () => {
      await db.query('BEGIN; INSERT INTO t VALUES (2); ROLLBACK')
      await db.query(
        'BEGIN; SAVEPOINT s; INSERT INTO t VALUES (3); ROLLBACK TO s; INSERT INTO t VALUES (4); COMMIT',
      )
      await db.query(`SELECT pg_logical_emit_message(true, 'vitest-cdc', 'table x')`)
      await db.query('SET LOCAL synchronous_commit = off; INSERT INTO t VALUES (5)')
    }
    const set = await capture(db, work, me)
    expect(idsOf(set)).toEqual([4, 5])
    expect(set.transactions).toHaveLength(2)
  })

  test('leaves out what other owners write', async () => {
    const db = await schemaWith(notes)
    const [other, them] = [db.reopen(), { owner: 'them' }]
    const work = async () => {
      await apply(db, db.table('t'), [{ insert: { id: -1 } }], me)
      await queryAs(db, 'INSERT INTO t VALUES ($1)', [-2], me)
      await queryAs(other, 'VACUUM t', undefined, them)
      await apply(other, other.table('t'), [{ insert: { id: -3 } }], them)
      await mutate(other, other.table('t'), { inserts: 2 }, { ...them, seed: 1 })
      await queryAs(other, 'BEGIN; INSERT INTO t VALUES (-4); COMMIT', undefined, them)
      await queryAs(other, '-- theirs\n/* too */ insert into t values (-5)', undefined, them)
    }
    expect(idsOf(await capture(db, work, me))).toEqual([-1, -2])
    expect(await db.table('t').rows()).toHaveLength(7)
  })

  test('keeps to the tables asked for, and qualifies those of other schemas', async () => {
    const db = await schemaWith(`${notes} CREATE TABLE public.elsewhere (id int)`)
    const work = () => db.query('INSERT INTO elsewhere VALUES (1); TRUNCATE t, elsewhere')
    const tablesIn = async (tables) =>
      (await capture(db, work, { ...me, tables })).changes.map((c) => c.table)
    expect(await tablesIn()).toEqual(['public.elsewhere', 't', 'public.elsewhere'])
    expect(await tablesIn(['t'])).toEqual(['t'])
    await expect(tablesIn(['T'])).rejects.toThrow('There is no table')
  })

  test('beside a pipeline’s slot, neither waits for open transactions nor moves that slot', async () => {
    const db = await schemaWith(notes)
    await db.query(`SELECT pg_create_logical_replication_slot('pipeline', 'pgoutput')`)
    const before = await slots(db)
    for (const rows of [1, 20_000]) {
      await db.query('TRUNCATE t')
      await db.query(`INSERT INTO t SELECT -generate_series(1, ${rows})`)
      await db.withClient(async (open) => {
        await open.query('BEGIN; INSERT INTO t VALUES (1)')
        const work = async () => {
          await db.query('INSERT INTO t VALUES (2)')
          await open.query('COMMIT')
        }
        expect(idsOf(await capture(db, work, me))).toEqual([2, 1])
      })
    }
    expect(await slots(db)).toEqual(before)
    await db.query(`SELECT pg_drop_replication_slot('pipeline')`)
  })

  test('passes on the error of the work, and leaves no slot', async () => {
    const db = await schemaWith()
    await expect(capture(db, () => db.query('SELECT 1 / 0'), me)).rejects.toThrow('division by zero')
    await expect(capture(db, Promise.resolve(), me)).rejects.toThrow('takes a function')
    expect(await slots(db)).toEqual([])
  })

  test('tells a role without the right what it needs', async () => {
    const db = await schemaWith(`CREATE ROLE plain LOGIN PASSWORD 'plain-secret'`)
    const plain = openPostgres(db.url.replace(/\/\/.*@/, '//plain:plain-secret@'))
    await expect(capture(plain, () => {}, me)).rejects.toThrow('Use a role with the REPLICATION attribute.')
    await plain.close()
  })
})

describe('createTable', () => {
  const identityOf = async ({ catalog, sqlName }) =>
    (await catalog.query('SELECT relreplident FROM pg_class WHERE oid = $1::regclass', [sqlName]))[0]
      .relreplident

  test('takes columns by name or as SQL, and gives each table its own name', async () => {
    const db = await schemaWith()
    const keyed = await createTable(db, { a: 'int', 'B b': 'text -- a remark' }, { key: ['B b', 'a'] })
    const keyless = await createTable(db, 'a int, b text')
    const full = await createTable(db, 'id int primary key', { name: 'Mine', replicaIdentity: 'full' })
    expect((await keyed.describe()).key).toEqual(['B b', 'a'])
    expect(await Promise.all([keyed, keyless, full].map(identityOf))).toEqual(['d', 'f', 'f'])
    expect(await db.tables()).toEqual(['Mine', keyed.name, keyless.name].sort())
  })

  test.each([
    [{}, {}, 'createTable() cannot use its arguments'],
    [{ id: 'nope' }, {}, 'type "nope" does not exist'],
    ['id int', { name: 't' }, 'already exists'],
    ['id int', { name: 'x'.repeat(64) }, 'cuts names at 63 bytes'],
    ['id int', { replicaIdentity: 'full; SELECT 1' }, 'at replicaIdentity'],
  ])('refuses %j with %j', async (columns, options, message) => {
    await expect(createTable(await schemaWith(notes), columns, options)).rejects.toThrow(message)
  })
})

describe('seeds', () => {
  afterEach(() => vi.unstubAllEnvs())

  test('come from CDC_SEED, or else at random', () => {
    vi.stubEnv('CDC_SEED', ' 0 ')
    expect(runSeed()).toBe(0)
    vi.stubEnv('CDC_SEED', '')
    expect(new Set([runSeed(), runSeed(), runSeed()]).size).toBeGreaterThan(1)
  })

  test.each(['abc', '-1', '1.5', '1e3', '4294967296'])('CDC_SEED=%s is refused', (text) => {
    vi.stubEnv('CDC_SEED', text)
    expect(runSeed).toThrow(`CDC_SEED is '${text}'`)
  })

  test('are derived from their labels alone', () => {
    expect(deriveSeed(1, 'a', 'b')).toBe(deriveSeed(1, 'a', 'b'))
    const seeds = [
      deriveSeed(1, 'a', 'b'),
      deriveSeed(2, 'a', 'b'),
      deriveSeed(1, 'ab'),
      deriveSeed(1, 'b', 'a'),
    ]
    expect(new Set(seeds).size).toBe(4)
  })
})
