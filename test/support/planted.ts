// Random tables, and a copy of them with one difference.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { base, Faker } from '@faker-js/faker'
import { withWorkspace } from '../../src/clients/duckdb/workspace.js'

/** In SQL that Postgres and DuckDB both read. Neighbours differ by as little as the type allows. */
const values = {
  bigint: ['9007199254740992', '9007199254740993', '-1', '0'],
  'numeric(30, 10)': ['1.0000000001', '1.0000000002', '-0.5', '0'],
  text: ["'a'", "'A'", "'a '", "''"],
  timestamp: ['00.000001', '00.000002', '01', '02'].map((seconds) => `'2026-01-01 00:00:${seconds}'`),
  uuid: [1, 2, 3, 4].map((digit) => `'00000000-0000-0000-0000-00000000000${digit}'`),
  date: ['1969-12-31', '1970-01-01', '2026-02-28', '2026-03-01'].map((day) => `'${day}'`),
}
const types = Object.keys(values)

/** Each changes `copy`, or `table` and `copy` alike, and may take rows and columns at random with `pick`. */
export const plants = {
  'a changed value'({ copy, pick }) {
    const [row, at] = [pick(copy.rows), pick([1, 2])]
    row[at] = pick([...values[copy.columns[at].type], 'NULL'].filter((value) => value !== row[at]))
  },
  'a lost row': ({ copy, pick }) => copy.rows.splice(pick([0, 1, 2]), 1),
  'an extra row': ({ copy, spareKey }) => copy.rows.push([spareKey, ...copy.rows[0].slice(1)]),
  'a row twice in the target': ({ copy, pick }) => copy.rows.push(pick(copy.rows)),
  'a key twice on both sides'({ table, copy, pick }) {
    const [key, , last] = pick(table.rows)
    repeat(table, copy, key, last)
  },
  'a NULL key twice on both sides'({ table, copy }) {
    table.rows[0][0] = copy.rows[0][0] = 'NULL'
    repeat(table, copy, 'NULL', 'NULL')
  },
  'a changed value under a NULL key'({ table, copy }) {
    const [ours, theirs] = values[table.columns[1].type]
    table.isPrimary = false
    table.rows.push(['NULL', ours, 'NULL'])
    copy.rows.push(['NULL', theirs, 'NULL'])
  },
  'a key twice in two spellings'({ table, copy }) {
    table.columns[0].type = copy.columns[0].type = 'uuid'
    for (const { rows } of [table, copy]) for (const [at, row] of rows.entries()) row[0] = values.uuid[at]
    table.rows[0][0] = copy.rows[0][0] = "'00000000-0000-0000-0000-00000000000a'"
    copy.columns[0].type = 'text'
    copy.rows.push([copy.rows[0][0].toUpperCase(), ...copy.rows[0].slice(1)])
  },
  'a lost column'({ copy, pick }) {
    const at = pick([1, 2])
    for (const list of [copy.columns, ...copy.rows]) list.splice(at, 1)
  },
  'a narrower type'({ table, copy }) {
    for (const [side, type] of [
      [table, 'bigint'],
      [copy, 'int'],
    ]) {
      side.columns[1].type = type
      for (const row of side.rows) row[1] = '1'
    }
  },
  'a lost table': ({ copy, copies }) => copies.splice(copies.indexOf(copy), 1),
  'an extra file': ({ copy, pick }) => {
    copy.rows.push(pick(copy.rows))
    copy.lastFile = pick(['more.parquet', '000001_0'])
  },
  'a lost row among files without an extension'({ copy }) {
    copy.rows.pop()
    Object.assign(copy, { firstFile: '000000_0', lastFile: '000001_0' })
  },
}

function repeat(table, copy, key, last) {
  const [ours, theirs] = values[table.columns[1].type]
  table.isPrimary = false
  table.rows.push([key, ours, last])
  copy.rows.push([key, theirs, last])
}

/** A table in each place. `planted` is the one whose copy differs. */
export function plantedTables(kind, seed, places) {
  const { helpers } = new Faker({ locale: base, seed })
  const pick = helpers.arrayElement
  const tables = places.map(([schema, name]) => {
    const columns = ['k', 'a', 'b'].map((name) => ({ name, type: pick(types) }))
    const cell = ({ type }) => pick([...values[type], 'NULL'])
    const rows = [0, 1, 2].map((at) => [values[columns[0].type][at], ...columns.slice(1).map(cell)])
    return { schema, name, columns, rows, isPrimary: pick([true, true, false]) }
  })
  const copies = tables.map((table) => ({ ...structuredClone(table), isPrimary: false }))
  const table = pick(tables)
  const copy = copies[tables.indexOf(table)]
  plants[kind]({ table, copy, copies, pick, spareKey: values[table.columns[0].type][3] })
  return { tables, copies, planted: table }
}

function createSql(name, { columns, rows, isPrimary }) {
  const parts = [
    ...columns.map(({ name, type }) => `${name} ${type}`),
    ...(isPrimary ? ['PRIMARY KEY (k)'] : []),
  ]
  return `CREATE TABLE ${name} (${parts}); INSERT INTO ${name} VALUES ${rows.map((row) => `(${row})`)}`
}

/** Replaces what the database holds. A schema without a table is not made. */
export async function writeDatabase(db, tables) {
  const create = tables.map(
    (table) =>
      `CREATE SCHEMA IF NOT EXISTS ${table.schema}; ${createSql(`${table.schema}.${table.name}`, table)}`,
  )
  await db.query(`DROP SCHEMA IF EXISTS public, billing CASCADE; CREATE SCHEMA public; ${create.join('; ')}`)
}

export const folderOf = ({ schema, name }) => (schema === 'public' ? name : `${schema}.${name}`)

/** Each table's last row is in a file of its own. */
export function writeLake(lake, tables) {
  return withWorkspace(async (workspace) => {
    for (const table of tables) {
      const { firstFile = 'a.parquet', lastFile = 'b.parquet', rows } = table
      const [name, folder] = [workspace.name(), join(lake, folderOf(table))]
      mkdirSync(folder, { recursive: true })
      const copy = (part, file) =>
        `COPY (FROM ${name} ${part} ${rows.length - 1}) TO '${join(folder, file)}' (FORMAT parquet)`
      await workspace.connection.run(
        `${createSql(name, table)}; ${copy('LIMIT', firstFile)}; ${copy('OFFSET', lastFile)}`,
      )
    }
  })
}
