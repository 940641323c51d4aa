import { beforeAll, describe, expect, test } from 'vitest'
import { literalTable } from '../../../src/stores/literal/literal-table.js'
import { compare, differences, testDatabase } from './tables.js'
import {
  changedIds,
  collections,
  columnsOf,
  customTypes,
  idsOf,
  large,
  numbers,
  rowsOf,
  texts,
  times,
} from './type-matrix.js'

const { db, table } = await testDatabase()
await db.query(customTypes)

describe.for(Object.entries({ numbers, texts, times, collections, large }))(
  '%s, from Postgres to Postgres',
  ([, matrix]) => {
    const tables = {}
    beforeAll(async () => {
      tables.source = await table(columnsOf(matrix), rowsOf(matrix))
      tables.shifted = await table(columnsOf(matrix), rowsOf(matrix, { shifted: true }))
    })

    test('equal values pass', async () => {
      expect(
        await differences(tables.source, table(columnsOf(matrix), `SELECT * FROM ${tables.source.name}`)),
      ).toEqual([])
    })

    test('the smallest change to each value fails', async () => {
      const { findings } = await compare(tables.source, tables.shifted)
      for (const [type, values] of Object.entries(matrix)) {
        expect.soft(changedIds(findings, type), type).toEqual(idsOf(values))
      }
    })

    test('values equal what rows() gives for them', async () => {
      const literals = literalTable(await tables.source.rows())
      expect(await differences(tables.source, literals)).toEqual(
        matrix === collections ? ['changed 5 integer_array'] : [],
      )
    })

    test('each value finds its row as a key', async () => {
      const keys = await tables.source.rows()
      const { metrics } = await compare(tables.source, tables.source, {}, { keys })
      expect(metrics.source_rows).toBe(keys.length)
    })
  },
)
