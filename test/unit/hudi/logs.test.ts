import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { writeParquet } from '../lake/folders.js'
import { dataBlock, deleteBlock, hudiFolder, instant, logBlock, rollbackBlock } from './hudi-folder.js'

const action = 'deltacommit'

async function withBase(options = {}) {
  const hudi = hudiFolder(options)
  await hudi.write('a', 1, { 1: 'base one', 2: 'base two' })
  return hudi
}

describe('table version 6, where writes append to one log', () => {
  test('only committed blocks apply', async () => {
    const hudi = await withBase({ version: 6 })
    hudi.commit(2, [hudi.log('a', 1, dataBlock(2, { 1: 'logged' }))], { action })
    hudi.begin(3, action)
    hudi.log('a', 1, dataBlock(2, { 1: 'logged' }), deleteBlock(3, [2]))
    expect(await hudi.notes()).toEqual(['base two', 'logged'])
  })

  test('a rollback block cancels a write that looks archived', async () => {
    const hudi = await withBase({ version: 6 })
    const log = hudi.log('a', 1, dataBlock(2, { 1: 'failed' }), rollbackBlock(3, 2), deleteBlock(4, [2]))
    hudi.commit(4, [log], { action })
    hudi.archive(1)
    expect(await hudi.notes()).toEqual(['base one'])
  })

  test('a block that a failed write left torn is passed over, at the end and in the middle', async () => {
    const hudi = await withBase({ version: 6 })
    const torn = dataBlock(2, { 1: 'torn' }).subarray(0, 90)
    hudi.begin(2, action)
    hudi.log('a', 1, torn)
    expect(await hudi.notes()).toEqual(['base one', 'base two'])

    hudi.commit(3, [hudi.log('a', 1, torn, dataBlock(3, { 2: 'after' }))], { action })
    expect(await hudi.notes()).toEqual(['after', 'base one'])
  })
})

test.for([6, 9])("a pending compaction's half-written base is ignored in version %i", async (version) => {
  const hudi = await withBase({ version })
  hudi.commit(2, [hudi.log('a', version < 8 ? 1 : 2, dataBlock(2, { 1: 'before' }))], { action })
  hudi.begin(3, 'compaction')
  hudi.put(`a_0-1-1_${instant(3)}.parquet`, 'PAR1')
  hudi.commit(4, [hudi.log('a', version < 8 ? 3 : 4, dataBlock(4, { 2: 'after' }))], { action })
  expect(await hudi.notes()).toEqual(['after', 'before'])
})

test.for([
  { end: 4, notes: ['compacted', 'logged'] },
  { end: 2, notes: ['compacted'] },
])('a write that ends at $end applies only if a compaction at 3 missed it', async ({ end, notes }) => {
  const hudi = await withBase()
  hudi.commit(2, [hudi.log('a', 2, dataBlock(2, { 2: 'logged' }))], { action, end })
  await hudi.write('a', 3, { 1: 'compacted' })
  expect(await hudi.notes()).toEqual(notes)

  hudi.archive(1)
  hudi.archive(2, action, end)
  const history = `${hudi.timeline}/history`
  const row = `SELECT '${instant(2)}' instantTime, '${instant(end)}' completionTime`
  await writeParquet(hudi.path(`${history}/1_2_0.parquet`), row)
  hudi.put(`${history}/manifest_1`, '{"files":[{"fileName":"1_2_0.parquet"}]}')
  hudi.put(`${history}/_version_`, '1')
  expect(await hudi.notes()).toEqual(notes)
})

test('a log reaches only its own file group', async () => {
  const hudi = await withBase()
  hudi.commit(2, [hudi.log('b', 2, dataBlock(2, { 1: 'twin' }), deleteBlock(2, [2]))], { action })
  expect(await hudi.notes()).toEqual(['base one', 'base two', 'twin'])
})

test('a committed log that is cut short or gone is named', async () => {
  const hudi = await withBase()
  const first = dataBlock(2, { 1: 'one' })
  const log = hudi.log('a', 2, first, dataBlock(2, { 2: 'two' }))
  hudi.commit(2, [log], { action })
  hudi.put(log, readFileSync(hudi.path(log)).subarray(0, first.length))
  await expect(hudi.notes()).rejects.toThrow(`Cannot read ${hudi.path(log)}: it has ${first.length} bytes`)

  hudi.remove(log)
  await expect(hudi.notes()).rejects.toThrow(`${hudi.path(log)} belongs to the table but is not there`)
})

test.for([
  ['Kryo delete', deleteBlock(2, [1], 2)],
  ['HFile', logBlock(4, { 0: instant(2) })],
  ['type 11', logBlock(11, { 0: instant(2) })],
])('a block of the kind %s is refused by name', async ([name, block]) => {
  const hudi = await withBase()
  const log = hudi.log('a', 2, block)
  hudi.commit(2, [log], { action })
  await expect(hudi.notes()).rejects.toThrow(`the ${name} block in ${hudi.path(log)} is not supported`)
})

test.for([
  [{ 'hoodie.compaction.payload.class': 'com.example.Sum' }, 'with the payload com.example.Sum'],
  [{ 'hoodie.record.merge.mode': 'CUSTOM' }, 'in the merge mode CUSTOM'],
  [{ 'hoodie.record.merge.strategy.id': 'mine' }, 'with the custom merger mine'],
  [{ 'hoodie.table.partial.update.mode': 'IGNORE_DEFAULTS' }, 'with the partial update mode IGNORE_DEFAULTS'],
  [
    { 'hoodie.record.merge.mode': 'EVENT_TIME_ORDERING', 'hoodie.table.ordering.fields': 'source.lsn' },
    "by the ordering field 'source.lsn', which is not a top-level column,",
  ],
])('%j is refused only once there is a log to merge', async ([properties, what]) => {
  const hudi = await withBase({ properties })
  expect(await hudi.notes()).toHaveLength(2)

  hudi.commit(2, [hudi.log('a', 2, dataBlock(2, { 1: 'logged' }))], { action })
  await expect(hudi.notes()).rejects.toThrow(`merging log files ${what} is not supported`)
})
