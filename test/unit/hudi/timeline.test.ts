import { describe, expect, test } from 'vitest'
import { openObjectStore } from '../../../src/clients/object-store.js'
import { TableNotFoundError } from '../../../src/model/errors.js'
import { streamerCheckpoint } from '../../../src/stores/lake/hudi/checkpoint.js'
import { tableAt } from '../lake/folders.js'
import { hudiFolder, instant, notesOf } from './hudi-folder.js'

describe.for([6, 8, 9])('table version %i', (version) => {
  test('a write shows only once it has completed', async () => {
    const hudi = hudiFolder({ version })
    const table = tableAt(hudi.folder)
    await hudi.write('a', 1, { 1: 'old' })
    hudi.begin(2)
    const files = [await hudi.base('a', 2, { 1: 'new' }), await hudi.base('b', 2, { 2: 'added' })]
    expect(await notesOf(table)).toEqual(['old'])

    hudi.commit(2, files)
    expect(await notesOf(table)).toEqual(['added', 'new'])
  })

  test('a failed write stays hidden behind later commits, rolled back or not', async () => {
    const hudi = hudiFolder({ version })
    await hudi.write('a', 1, { 1: 'old' })
    hudi.begin(2)
    await hudi.base('a', 2, { 1: 'failed' })
    hudi.put(`c_0-1-1_${instant(2)}.parquet`, 'PAR1 and no more')
    await hudi.write('b', 3, { 2: 'later' })
    expect(await hudi.notes()).toEqual(['later', 'old'])

    hudi.archive(2)
    hudi.put(hudi.completed(4, 'rollback'))
    expect(await hudi.notes()).toEqual(['later', 'old'])
  })

  test('a first write that has not completed gives an empty table', async () => {
    const hudi = hudiFolder({ version })
    hudi.begin(1)
    await hudi.base('a', 1, { 1: 'unfinished' })
    expect(await hudi.notes()).toEqual([])
  })

  test("of a retried task's two files, the one that the commit names counts", async () => {
    const hudi = hudiFolder({ version })
    await hudi.base('a', 1, { 1: 'abandoned' }, '0-1-9')
    hudi.commit(1, [await hudi.base('a', 1, { 1: 'kept' }, '0-1-2')])
    expect(await hudi.notes()).toEqual(['kept'])
  })

  test('a replace commit drops its file groups once it has completed, in their partition only', async () => {
    const hudi = hudiFolder({ version })
    await hudi.write('x/a', 1, { 1: 'replaced' })
    await hudi.write('y/a', 2, { 2: 'other partition' })
    hudi.begin(3, version < 8 ? 'replacecommit' : 'clustering')
    const file = await hudi.base('x/b', 3, { 1: 'clustered' })
    expect(await hudi.notes()).toEqual(['other partition', 'replaced'])

    hudi.commit(3, [file], { action: 'replacecommit', partitionToReplaceFileIds: { x: ['a'] } })
    expect(await hudi.notes()).toEqual(['clustered', 'other partition'])
  })

  test('files of archived commits count, and those of an older pending write do not', async () => {
    const hudi = hudiFolder({ version })
    await hudi.write('cold', 1, { 1: 'cold' })
    hudi.begin(2)
    await hudi.base('cold', 2, { 1: 'failed' })
    await hudi.write('hot', 3, { 2: 'superseded' })
    await hudi.write('hot', 4, { 2: 'hot' })
    hudi.archive(1)
    hudi.archive(3)
    expect(await hudi.notes()).toEqual(['cold', 'hot'])
  })

  test('archiving may pass a savepoint', async () => {
    const hudi = hudiFolder({ version })
    await hudi.write('a', 1, { 1: 'savepointed' })
    hudi.put(hudi.completed(1, 'savepoint'))
    await hudi.write('a', 2, { 1: 'archived' })
    await hudi.write('b', 3, { 2: 'active' })
    hudi.archive(2)
    expect(await hudi.notes()).toEqual(['active', 'archived'])
  })

  test('a key in two file groups is there twice', async () => {
    const hudi = hudiFolder({ version })
    await hudi.write('a', 1, { 1: 'first' })
    await hudi.write('b', 2, { 1: 'second' })
    expect(await hudi.notes()).toEqual(['first', 'second'])
  })

  test("Hudi Streamer's checkpoint is the last completed one, past commits without any", async () => {
    const hudi = hudiFolder({ version })
    const store = openObjectStore(hudi.folder)
    const key = version < 8 ? 'deltastreamer.checkpoint.key' : 'streamer.checkpoint.key.v2'
    expect(await streamerCheckpoint(store)).toBeUndefined()

    hudi.commit(1, [], { extra: { [key]: 'todos,0:1' } })
    hudi.commit(2, [], { extra: { [key]: 'todos,0:7' } })
    hudi.commit(3, [])
    hudi.begin(4)
    expect(await streamerCheckpoint(store)).toBe('todos,0:7')
    await store.close()
  })
})

test('a table inside the folder of another is no part of it', async () => {
  const outer = hudiFolder()
  await outer.write('a', 1, { 1: 'outer' })
  await hudiFolder({ folder: outer.path('inner') }).write('b', 1, { 2: 'inner' })
  expect(await outer.notes()).toEqual(['outer'])
})

test('the backup of hoodie.properties stands in while that is rewritten', async () => {
  const hudi = hudiFolder()
  await hudi.write('a', 1, { 1: 'there' })
  hudi.put('.hoodie/hoodie.properties')
  await expect(hudi.notes()).rejects.toThrow('hoodie.properties is missing or empty')

  hudi.put('.hoodie/hoodie.properties.backup', 'hoodie.table.name=todos\r\nhoodie.table.version=9\r\n')
  expect(await hudi.notes()).toEqual(['there'])
})

test('a table that is still being created is not there yet', async () => {
  const hudi = hudiFolder()
  hudi.remove('.hoodie/hoodie.properties')
  await expect(hudi.notes()).rejects.toThrow(TableNotFoundError)
})

test.for([
  [{ 'hoodie.table.version': 5 }, 'Hudi table version 5 is not supported. Versions 6, 8, 9 are.'],
  [{ 'hoodie.table.version': 10 }, 'Hudi table version 10 is not supported'],
  [{ 'hoodie.table.base.file.format': 'ORC' }, 'the base file format ORC is not supported'],
  [{ 'hoodie.table.base.file.format': 'LANCE' }, 'the base file format LANCE is not supported'],
  [{ 'hoodie.table.format': 'ICEBERG' }, 'the Hudi table format ICEBERG is not supported'],
  [{ 'hoodie.bootstrap.base.path': 's3\\://old' }, 'bootstrapped Hudi tables are not supported'],
])('%j is refused by name', async ([properties, message]) => {
  await expect(hudiFolder({ properties }).notes()).rejects.toThrow(message)
})

test('a base file of another format is refused, though the properties do not tell of it', async () => {
  const hudi = hudiFolder()
  hudi.commit(1, [hudi.put(`a_0-1-1_${instant(1)}.orc`, 'ORC')])
  await expect(hudi.notes()).rejects.toThrow(/the base file a_\S+\.orc is not supported/)
})
