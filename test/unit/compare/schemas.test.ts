// Which tables a comparison of whole databases covers, and how it finds each one's copy.
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { diff } from '../../../src/jobs/diff.js'
import { openPostgres } from '../../../src/stores/postgres/catalog.js'
import { postgres } from '../../../src/vitest/index.js'
import { testFolder, writeParquet } from '../lake/folders.js'
import { testDatabase } from './tables.js'

const server = await testDatabase()
let made = 0

async function database(sql) {
  const name = `d${++made}`
  await server.db.query(`CREATE DATABASE ${name}`)
  const url = Object.assign(new URL(server.url), { pathname: `/${name}` }).href
  const db = openPostgres(url)
  await db.query(sql).finally(db.close)
  return url
}

const tableOf = (name, value) =>
  `CREATE TABLE ${name} (id int PRIMARY KEY, v text); INSERT INTO ${name} VALUES (1, '${value}');`
const compared = (source, target, more = {}) => diff({ source, target, options: {}, configured: {}, ...more })
const verdicts = (results) =>
  Object.fromEntries(
    results.map(({ check, status }) => [check.replace('data_integrity_validation_', ''), status]),
  )

const plans = (inEu) => `CREATE SCHEMA eu; ${tableOf('plan', 'a')} ${tableOf('eu.plan', inEu)}`
const [source, right, wrong] = [
  await database(plans('b')),
  await database(plans('b')),
  await database(plans('a')),
]

describe('two databases', () => {
  test('every schema that both have is compared', async () => {
    expect(verdicts(await compared(source, right))).toEqual({ plan: 'ok', 'eu.plan': 'ok' })
    expect(verdicts(await compared(source, wrong))).toEqual({ plan: 'ok', 'eu.plan': 'fail' })
  })

  test('so it is by the matchers', async () => {
    const [ours, theirs] = [postgres(source), postgres(wrong)]
    await expect(ours).not.toBeReplicatedTo(theirs, { timeout: 1 })
    await expect(ours.table('eu.plan')).not.toBeReplicatedTo(theirs, { timeout: 1 })
    await expect(ours.table('plan')).toBeReplicatedTo(theirs)
    await Promise.all([ours.close(), theirs.close()])
  })

  test('a table that is asked for is looked for in its own schema', async () => {
    expect(verdicts(await compared(source, right, { tables: ['eu.plan'] }))).toEqual({ 'eu.plan': 'ok' })
    const options = { ignoreCase: true }
    expect(verdicts(await compared(source, right, { tables: ['EU.Plan'], options }))).toEqual({
      'EU.Plan': 'ok',
    })
  })

  test('an address that names a schema means that one', async () => {
    expect(verdicts(await compared(`${source}/eu`, `${right}/eu`))).toEqual({ plan: 'ok' })
    expect(verdicts(await compared(source, `${right}/eu`))).toEqual({ plan: 'fail', left_out: 'skipped' })
  })

  test('a schema that one side lacks is named, and an emptied one is an error', async () => {
    const lacking = await database(`${tableOf('plan', 'a')} CREATE SCHEMA us; ${tableOf('us.plan', 'a')}`)
    expect((await compared(source, lacking)).at(-1)).toMatchObject({
      status: 'skipped',
      message:
        'eu.plan: left out, as the target has no schema eu. us: left out, as only the target has such a schema.',
      metrics: { left_out: ['eu.plan', 'us'] },
    })
    const emptied = await database(`${tableOf('plan', 'a')} CREATE SCHEMA eu`)
    expect(verdicts(await compared(source, emptied))).toEqual({ plan: 'ok', 'eu.plan': 'error' })
  })

  test('`schemas` narrows it, and must name real ones', async () => {
    expect(verdicts(await compared(source, wrong, { schemas: ['public'] }))).toEqual({
      plan: 'ok',
      left_out: 'skipped',
    })
    await expect(compared(source, right, { schemas: ['Eu'] })).rejects.toThrow(
      'schemas: the source has no schema Eu. Did you mean eu?',
    )
  })

  test('a dot in a name is no schema', async () => {
    const both = (value) => database(`${plans('b')} ${tableOf('"eu.plan"', value)}`)
    const [ours, theirs] = [await both('c'), await both('b')]
    const results = await compared(ours, theirs)
    expect(results.map(({ pair, status }) => [pair.split('/').at(-1), status])).toEqual([
      ['public."eu.plan"', 'fail'],
      ['public.plan', 'ok'],
      ['eu.plan', 'ok'],
    ])
    const configured = { '"eu.plan"': { ignoreColumns: ['v'] }, 'eu.plan': { skip: true } }
    expect((await compared(ours, theirs, { configured })).map(({ status }) => status)).toEqual([
      'ok',
      'ok',
      'skipped',
    ])
  })

  test("an extension's own table is named, and not compared", async () => {
    const extended = await database(
      `${plans('b')} ${tableOf('own', 'x')} ALTER EXTENSION plpgsql ADD TABLE own`,
    )
    expect((await compared(extended, right)).at(-1).message).toBe(
      'public.own: left out, as the extension plpgsql made it.',
    )
  })

  test.for([undefined, ['plan']])(
    'a misspelt name in `tables` is an error, with --table %s',
    async (tables) => {
      const configured = { plam: { columns: { v: { masked: true } } } }
      await expect(compared(source, right, { tables, configured })).rejects.toThrow(
        'tables: the source has no table plam. Did you mean plan?',
      )
    },
  )
})

describe('a lake', () => {
  async function lake(folders) {
    const root = testFolder()
    for (const [name, value] of Object.entries(folders))
      await writeParquet(join(root, name, 'a.parquet'), `SELECT 1 AS id, '${value}' AS v`)
    return root
  }

  test('has a folder for each of two tables of one name', async () => {
    const both = await lake({ plan: 'a', 'eu.plan': 'wrong' })
    expect(verdicts(await compared(source, both))).toEqual({ plan: 'ok', 'eu.plan': 'fail' })
    expect(verdicts(await compared(both, source))).toEqual({ plan: 'ok', 'eu.plan': 'fail' })
  })

  test("never gives one schema's folder to another's table", async () => {
    const one = await lake({ plan: 'a' })
    expect(verdicts(await compared(source, one))).toEqual({ plan: 'ok', left_out: 'skipped' })
    expect(verdicts(await compared(wrong, one, { tables: ['eu.plan'] }))).toEqual({ 'eu.plan': 'error' })
  })

  test('may leave out the schema of a name that only one table has', async () => {
    const only = await database(`CREATE SCHEMA eu; ${tableOf('eu.plan', 'b')}`)
    expect(verdicts(await compared(only, await lake({ plan: 'b' }), { tables: ['eu.plan'] }))).toEqual({
      'eu.plan': 'ok',
    })
  })
})

describe('a table that another inherits from', async () => {
  const rows = "INSERT INTO parent VALUES (1, 'a'); INSERT INTO child VALUES (2, 'b');"
  const parent = 'CREATE TABLE parent (id int PRIMARY KEY, v text);'
  const flat = `${parent} CREATE TABLE child (id int, v text); ${rows}`
  const inheriting = await database(`${parent} CREATE TABLE child () INHERITS (parent); ${rows}`)
  const [delivered, doubled] = [
    await database(flat),
    await database(`${flat} INSERT INTO parent VALUES (2, 'b')`),
  ]

  test.for(['join', 'checksum'])('has only its own rows, for the engine %s', async (engine) => {
    const options = { engine }
    expect(verdicts(await compared(inheriting, delivered, { options }))).toEqual({
      parent: 'ok',
      child: 'ok',
    })
    expect(verdicts(await compared(inheriting, doubled, { options }))).toEqual({
      parent: 'fail',
      child: 'ok',
    })
  })

  test('and for aggregates', async () => {
    const db = postgres(inheriting)
    await expect(db.table('parent')).toHaveRowCount(1)
    expect(await db.table('parent').rows()).toEqual([{ id: 1, v: 'a' }])
    await db.close()
  })

  test.for([
    [
      'partitions',
      `CREATE TABLE parent (id int, v text) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF parent DEFAULT;`,
      'part',
    ],
    [
      "a hypertable's chunks",
      `${parent} CREATE SCHEMA _timescaledb_internal; CREATE TABLE _timescaledb_internal.part () INHERITS (parent);`,
      '_timescaledb_internal.part',
    ],
  ])('but the rows of %s are its own', async ([, tables, part]) => {
    const parted = await database(`${tables} INSERT INTO ${part} VALUES (1, 'a')`)
    expect(verdicts(await compared(parted, delivered))).toEqual({ parent: 'ok' })
  })
})
