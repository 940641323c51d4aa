import { expect, test } from 'vitest'
import { exactJson } from '../../../src/model/values.js'
import { tableAt, testFolder } from '../lake/folders.js'
import { expectedOf, hasPublicTables, publicTables, unzipTable } from './public-tables.js'

const sorted = (rows, columns) =>
  rows
    .map((row) => JSON.parse(exactJson(Object.fromEntries(columns.map((name) => [name, row[name]])))))
    .sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)))

test.skipIf(!hasPublicTables)('all 26 public tables are there', () => {
  expect(publicTables).toHaveLength(26)
})

test.for(publicTables)('%s gives its expected rows and typed values', async (name) => {
  const expected = expectedOf(name)
  const table = tableAt(unzipTable(name, testFolder()))
  const columns = [...expected.columns, ...Object.keys(expected.typedColumns ?? {})]
  const rows = expected.rows.map((row, index) => ({ ...row, ...expected.typedRows?.[index] }))

  expect(sorted(await table.rows(), columns)).toEqual(sorted(rows, columns))

  const { schema } = await table.snapshot()
  expect(schema.key).toEqual(expected.key)
  expect(schema.columns.map((column) => column.name)).toEqual(expect.arrayContaining(columns))
  expect(schema.columns.filter((column) => column.name.startsWith('_hoodie'))).toEqual([])
})
