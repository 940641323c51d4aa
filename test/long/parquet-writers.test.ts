import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { compareTables } from '../../src/compare/compare-tables.js'
import { pythonWith } from '../support/python.js'
import { scratchFolder } from '../support/services.js'
import { tableAt } from '../unit/lake/folders.js'

const folder = scratchFolder()
const table = (name) => tableAt(join(folder, name))

beforeAll(async () => {
  const bin = await pythonWith('pyarrow==21.0.0', 'pandas==2.3.2', 'fastparquet==2024.11.0', 'polars==1.33.1')
  await execa(join(bin, 'python'), [join(import.meta.dirname, 'parquet_writers.py'), folder])
})
afterAll(() => rmSync(folder, { recursive: true, force: true }))

const nanos = [
  '2020-09-13T12:26:40.123456001Z',
  '1969-12-31T23:59:59.999999999Z',
  '1969-12-30T23:59:59.999998999Z',
  null,
]

test.for([
  ['int96', nanos],
  ['int96_before_1970', [nanos[1]]],
  ['int96_list', [nanos]],
  ['int96_wide', [...nanos, '0001-01-01T00:00:00Z', '9999-12-31T23:59:59Z']],
  ['int96_fastparquet', nanos.slice(0, 2)],
  ['nulls', [null]],
  ['null_list', [[null], []]],
  ['null_map', [{ a: null }]],
  ['nulls_in_some', [null, [{ a: null }], [{ a: 7n }]]],
  ['nano_time', ['00:00:00.123456001']],
  ['nano_zoned', nanos.slice(0, 1)],
])('%s is read exactly', async ([name, expected]) => {
  const values = (await table(name).rows()).map(({ v }) => v)
  expect(values).toHaveLength(expected.length)
  expect(values).toEqual(expect.arrayContaining(expected))
})

test.for([
  ['nulls', 'typed_nulls', true],
  ['typed_nulls', 'nulls', true],
  ['nulls', 'dates', false],
  ['dates', 'nulls', false],
  ['int96_wide', 'int96_wide', true],
  ['int96_wide', 'int96', false],
])('%s equals %s: %s', async ([source, target, equal]) => {
  const { findings } = await compareTables(table(source), table(target), {}, { aspect: 'rows' })
  expect(findings.length === 0).toBe(equal)
})

test.for([
  ['int96_ancient', 'before 4714 BC'],
  ['nano_time_utc', 'time of nanoseconds in UTC'],
  ['wide_decimal', 'decimal of 50 digits'],
  ['split', 'encoding BYTE_STREAM_SPLIT'],
  ['duration', 'a time outside a day'],
  ['lzo', 'codec LZO'],
  ['encrypted', 'encryption'],
  ['encrypted_column', 'encryption'],
])('%s is refused by name', async ([name, what]) => {
  await expect(table(name).rows()).rejects.toThrow(new RegExp(`${what}.* not supported`))
})
