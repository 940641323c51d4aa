import { expect, test } from 'vitest'
import { exactJson } from '../../../src/model/values.js'
import { shortestFloat } from '../../../src/values/decimals.js'
import { tableAt, testFolder } from '../lake/folders.js'
import { expectedOf, hasPublicTables, publicTables, unzipTable } from './public-tables.js'

const sorted = (rows, columns) =>
  rows
    .map((row) => JSON.parse(exactJson(Object.fromEntries(columns.map((name) => [name, row[name]])))))
    .sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)))

/** The expected files widen 32-bit floats to doubles, and pad a timestamp's fraction with zeros. */
function respelled(row, types) {
  const respell = (value, type) => {
    if (value !== null && type === 'float') return shortestFloat(value)
    return value !== null && type.startsWith('timestamp') ? value.replace(/\.0+Z$/, 'Z') : value
  }
  return Object.fromEntries(
    Object.entries(row ?? {}).map(([name, value]) => [name, respell(value, types[name])]),
  )
}

test.skipIf(!hasPublicTables)('all 26 public tables are there', () => {
  expect(publicTables).toHaveLength(26)
})

test.for(publicTables)('%s gives its expected rows and typed values', async (name) => {
  const expected = expectedOf(name)
  const table = tableAt(unzipTable(name, testFolder()))
  const columns = [...expected.columns, ...Object.keys(expected.typedColumns ?? {})]
  const rows = expected.rows.map((row, index) => ({
    ...row,
    ...respelled(expected.typedRows?.[index], expected.typedColumns),
  }))

  expect(sorted(await table.rows(), columns)).toEqual(sorted(rows, columns))

  const { schema } = await table.snapshot()
  expect(schema.key).toEqual(expected.key)
  expect(schema.columns.map((column) => column.name)).toEqual(expect.arrayContaining(columns))
  expect(schema.columns.filter((column) => column.name.startsWith('_hoodie'))).toEqual([])
})
