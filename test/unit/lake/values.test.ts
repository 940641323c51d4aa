import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { compareTables } from '../../../src/compare/compare-tables.js'
import { folderOf, tableAt } from './folders.js'

const tableOf = async (query, options = '') => tableAt(await folderOf({ '0.parquet': query }, options))
const int96 = 'WRITE_TIMESTAMP_AS_INT96 true, COMPRESSION uncompressed'
const moment = "TIMESTAMP '2020-09-13 00:00:00.123456'"

/** DuckDB writes no nanoseconds, so they are put into `moment` in the first file. */
async function withNanos(files, nanos) {
  const folder = await folderOf(files, int96)
  const file = join(folder, '0.parquet')
  const bytes = readFileSync(file)
  bytes.writeBigInt64LE(BigInt(nanos), bytes.indexOf(Buffer.from(BigInt64Array.of(123456000n).buffer)))
  writeFileSync(file, bytes)
  return tableAt(folder)
}

test.for([(at) => at, (at) => `[${at}]`, (at) => `{a: 1, b: MAP {'k': [NULL, ${at}]}}`])(
  'INT96 values differ by a nanosecond in %s',
  async (shape) => {
    const table = (nanos) => withNanos({ '0.parquet': `SELECT 1 id, ${shape(moment)} v` }, nanos)
    const findings = async (nanos) =>
      (await compareTables(await table('123456001'), await table(nanos), { key: ['id'] }, { aspect: 'rows' }))
        .findings
    expect(await findings('123456001')).toEqual([])
    expect(await findings('123456999')).toMatchObject([{ columns: [{ name: 'v' }] }])
  },
)

test('INT96 keeps its nanoseconds beside years that nanoseconds since 1970 cannot count', async () => {
  const files = {
    '0.parquet': `SELECT 1 id, ${moment} v`,
    '1.parquet': "SELECT 2 id, TIMESTAMP '9999-12-31' v",
    '2.parquet': "SELECT 3 id, TIMESTAMP '0044-03-15 (BC) 12:00:00.5' v",
  }
  const table = await withNanos(files, '123456001')
  expect((await table.rows()).map(({ v }) => v).sort()).toEqual([
    '-000043-03-15T12:00:00.5Z',
    '2020-09-13T00:00:00.123456001Z',
    '9999-12-31T00:00:00Z',
  ])
  await expect((await table.snapshot()).remote({ columns: ['v'] })).rejects.toThrow(
    'would drop its nanoseconds',
  )
})

test('INT96 without nanoseconds fits a timestamp of microseconds', async () => {
  const query = "SELECT TIMESTAMPTZ '9999-12-31 23:59:59.999999Z' v"
  expect(
    (await compareTables(await tableOf(query, int96), await tableOf(query), {}, { aspect: 'rows' })).findings,
  ).toEqual([])
})

test('files are read in one type that holds signed and unsigned, and the finer time', async () => {
  const folder = await folderOf({
    '0.parquet': "SELECT 18446744073709551615::UBIGINT n, TIME '01:02:03.4' t",
    '1.parquet': "SELECT -1 n, '01:02:03.123456789'::TIME_NS t",
  })
  expect(await tableAt(folder).rows()).toEqual([
    { n: 18446744073709551615n, t: '01:02:03.4' },
    { n: -1n, t: '01:02:03.123456789' },
  ])
})

const sparkKeys = (keys) =>
  `KV_METADATA {${Object.entries(keys).map(([key, value]) => `'org.apache.spark.${key}': '${value}'`)}}`

test.for([
  [{ version: '3.5.5' }, '1500-06-25'],
  [{ version: '3.5.5', legacyINT96: '' }, '1500-06-25'],
  [{ version: '3.5.5', legacyDateTime: '' }, '1500-06-15'],
  [{ version: '2.4.8' }, '1500-06-15'],
  [{ 'sql.parquet.row.metadata': '{}' }, '1500-06-15'],
])("with Spark's keys %j a date is %s", async ([keys, day]) => {
  const table = await tableOf("SELECT DATE '1500-06-25' AS day", sparkKeys(keys))
  expect(await table.rows()).toEqual([{ day }])
})

test('in a zone whose history has been revised, only old legacy timestamps are refused', async () => {
  const keys = sparkKeys({ version: '3.5.5', legacyDateTime: '', timeZone: 'Asia/Manila' })
  const rows = async (year) => (await tableOf(`SELECT TIMESTAMPTZ '${year}-01-01 00:00:00Z' v`, keys)).rows()
  expect(await rows(1950)).toEqual([{ v: '1950-01-01T00:00:00Z' }])
  await expect(rows(1850)).rejects.toThrow(
    "before 1900 in Spark's legacy calendar for Asia/Manila is not supported",
  )
})
