import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { TableNotFoundError } from '../../../src/model/errors.js'
import { openLake } from '../../../src/stores/lake/lake.js'
import { soleTable } from '../../../src/stores/open.js'
import { folderOf } from './folders.js'

const row = 'SELECT 1 id'

async function lakeOf(files) {
  const lake = openLake(await folderOf({ 'good/0.parquet': row, ...files }))
  onTestFinished(lake.close)
  return lake
}

test.for([
  ['t/000000_0', 't'],
  ['t/20240101_120000_00001_abcde_0f1e2d3c', 't'],
  ['t/0.PARQUET', 't'],
  ['t/0.parq', 't'],
  ['t/part-0.snappy', 't'],
  ['_t/000000_0', '_t'],
  ['sales/t/000000_0', 'sales/t'],
  ['a/b/t/0.parquet', 'a/b/t'],
])('Parquet at %s is the table %s', async ([file, name]) => {
  const lake = await lakeOf({ [file]: row })
  expect(await soleTable(lake)).toBeUndefined()
  expect((await lake.tables()).sort()).toEqual(['good', name].sort())
  expect(await lake.table(name).rows()).toEqual([{ id: 1 }])
})

test.for([
  [{ 't/000000_0': 'ORC and the rest' }, 't', /t\/000000_0: it is ORC/],
  [{ 't/0.avro': 'Obj\x01 and the rest' }, 't', /t\/0\.avro: it is Avro/],
  [{ 't/0.csv': 'id\n1\n' }, 't', /t\/0\.csv: it is not Parquet/],
  [{ 't/day=1/0.json': '{"id":1}' }, 't', /0\.json: it is not Parquet/],
  [{ 't/000000_0': row, 't/000001_0': '1\x012\n' }, 't', /000001_0: it is not Parquet/],
  [{ 't/000000_0': row, 't/000001_0': '' }, 't', /000001_0: it is empty/],
  [{ 't/0.parquet': '' }, 't', /0\.parquet: it is empty/],
  [{ 'orders.csv': 'id\n1\n' }, 'orders.csv', /orders\.csv: a file that is in no table/],
  [{ 't/000000_0': row, 't/old/000000_0': row }, 't/000000_0', /000000_0: a file that is in no table/],
])('%j is listed as %s, which is an error', async ([files, name, message]) => {
  const lake = await lakeOf(files)
  expect(await lake.tables()).toContain(name)
  await expect(lake.table(name).rows()).rejects.toThrow(message)
})

test('a table whose files lie deeper is not taken for one that is still to come', async () => {
  const lake = await lakeOf({ 't/2024/01/0.parquet': row, 'new/_temporary/0/0.parquet': row })
  await expect(lake.table('t').rows()).rejects.toThrow('It holds 2024/01')
  await expect(lake.table('new').rows()).rejects.toThrow(TableNotFoundError)
})

test('side files make no table', async () => {
  const lake = await lakeOf({
    'README.md': 'About this lake',
    good_$folder$: '',
    'good/DONE': '',
    'docs/index.html': '<p>',
    'empty/_SUCCESS': '',
    'empty/.0.parquet.crc': 'crc',
    '_temporary/0.parquet': row,
    '_checkpoints/t/offsets/0': 'v1',
    '.hive-staging_1/000000_0': row,
  })
  expect(await lake.tables()).toEqual(['good'])
})

test('symbolic links are followed, and one that leads nowhere or in a circle is named', async () => {
  const lake = await lakeOf({})
  const link = (target, name) => symlinkSync(target, join(lake.address, name))
  link('good', 'linked')
  link('0.parquet', 'good/1.parquet')
  expect(await lake.tables()).toEqual(['good', 'linked'])
  expect(await lake.table('linked').rows()).toHaveLength(2)
  link('..', 'good/up')
  await expect(lake.table('good').rows()).rejects.toThrow(
    'up: it is a symbolic link to a folder that holds it',
  )
  link('unmounted', 'gone')
  await expect(lake.tables()).rejects.toThrow('gone: it is a symbolic link to nothing')
})
