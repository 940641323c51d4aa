import { afterAll, expect, test } from 'vitest'
import { openProbe } from '../../../src/checks/probe.js'
import { changeIn } from '../../../src/stores/logs/debezium.js'
import { storedRows } from '../../../src/stores/logs/stored-rows.js'
import { openCatalog } from '../../../src/stores/open.js'
import { marksDelete } from '../../../src/stores/sql/delete-markers.js'
import { startMysql } from '../../support/mysql.js'
import { compare, testDatabase, typedTable } from './tables.js'

const [{ table }, server] = await Promise.all([testDatabase(), startMysql()])
await server.query('CREATE DATABASE shop')
const mysql = await openCatalog(`${server.url}/shop`)
afterAll(() => mysql.close().then(server.stop))

let made = 0
async function mysqlTable(columns, rows) {
  const name = `t${++made}`
  await server.query(`CREATE TABLE shop.${name} (${columns}); INSERT INTO shop.${name} VALUES ${rows}`)
  return mysql.table(name)
}

const is = (value) => ({ column: 'gone', value })

// The marker's type, the option, the values of deleted rows, and those of live ones.
test.for([
  ['varchar(9)', is(true), ["'Y'", "'yes'", "'TRUE'", "'t'", "'1'"], ["'N'", "'x'", "''"]],
  ['varchar(9)', is(false), ["'N'", "'no'", "'0'"], ["'Y'", "'x'"]],
  ['varchar(9)', is('d'), ["'d'"], ["'D'", "'d '", "'u'"]],
  ['varchar(10)', 'gone', ["'Y'", "'2026-01-01'"], ["'N'", "'false'", "'0'"]],
  ['char(3)', is(true), ["'Y'"], ["'N'"]],
  ['char(3)', is('d'), ["'d'"], ["'u'"]],
  ['boolean', is('Y'), ['true'], ['false']],
  ['decimal(3, 2)', 'gone', ['1', '0.5'], ['0']],
  ['decimal(3, 2)', is(true), ['1'], ['0', '2']],
  ['float8', 'gone', ['1'], ['0']],
  ['bigint', is('9007199254740993'), ['9007199254740993'], ['9007199254740992']],
  ['bit(1)', 'gone', ["b'1'"], ["b'0'"]],
])(
  '%s with %j means the same to a diff, a count and a log, in every store',
  async ([type, deleted, gone, kept]) => {
    const live = [...kept, 'NULL']
    const values = [...live, ...gone].map((value, at) => `(${at}, ${value})`).join()
    const source = await table('id int primary key', live.map((_, at) => `(${at})`).join())
    const stores = { table, mysqlTable, ...(type !== 'bit(1)' && { typedTable }) }
    for (const [store, create] of Object.entries(stores)) {
      const target = await create(`id int, gone ${type}`, values)
      const [counted] = await (await openProbe(target, { deleted })).aggregate([{ of: 'rows' }])
      const logged = (await storedRows(target, { deleted })).rows.filter((row) => !row.deleted).length
      const { findings } = await compare(source, target, { deleted })
      expect
        .soft({ counted: Number(counted), logged, findings }, store)
        .toEqual({ counted: live.length, logged: live.length, findings: [] })
    }
  },
)

test.for(['__deleted', '_ab_cdc_deleted_at'])('an event and a row with the same %s agree', async (marker) => {
  const values = ['true', 'TRUE', 'Y', '1', 'false', 'n', '0', '', '2026-01-01', null]
  const target = typedTable(
    `${marker} text`,
    values.map((value) => (value === null ? '(NULL)' : `('${value}')`)).join(),
  )
  const { rows } = await storedRows(target)
  expect(values.map((value) => marksDelete(marker, value))).toEqual(rows.map(({ deleted }) => deleted))
  expect(changeIn({ __deleted: 'Y' }, undefined).op).toBe('delete')
})

test('a count finds the marker in any letter case where a diff does', async () => {
  const target = await table('"__DELETED" text, "GONE" text', `('true', 'N'), ('false', 'Y'), ('false', 'Y')`)
  const count = async (deleted) =>
    (await openProbe(target, { deleted, ignoreCase: true })).aggregate([{ of: 'rows' }])
  expect([await count(undefined), await count('gone')]).toEqual([[2n], [1n]])
})

test('a value that the marker cannot have is an error', async () => {
  const target = await table('gone boolean')
  await expect(storedRows(target, { deleted: is('d') })).rejects.toThrow("is boolean, so it is never 'd'")
})
