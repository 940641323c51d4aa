import { expect, test } from 'vitest'
import { dataBlock, hudiFolder, instant } from './hudi-folder.js'

test("Flink's files have a write token of four parts", async () => {
  const hudi = hudiFolder()
  hudi.commit(1, [await hudi.base('a', 1, { 1: 'base', 2: 'old' }, '0-4-0-1')])
  const log = hudi.put(`.a_${instant(2)}.log.1_0-4-0-1`, dataBlock(2, { 2: 'logged' }))
  hudi.commit(2, [log], { action: 'deltacommit' })
  expect(await hudi.notes()).toEqual(['base', 'logged'])
})

test.for([
  `b_0-1-1_${instant(2)}.orc`,
  `b_0-1-1_${instant(2)}.hfile`,
  `b_0-1-1_${instant(2)}.vortex`,
  `.b_${instant(2)}.log`,
  'part-0.parquet',
])('a commit that names %s is refused', async (name) => {
  const hudi = hudiFolder()
  await hudi.write('a', 1, { 1: 'base' })
  hudi.commit(2, [hudi.put(name, 'rows')])
  await expect(hudi.notes()).rejects.toThrow(new RegExp(`${name} .*not supported`))
})

test.for([
  ['Hudi 0.x ranks log records by the precombine field', {}, 'm'],
  ['Hudi 1.x takes the last log record', { 'hoodie.timeline.path': 'timeline' }, 'a'],
])('with OverwriteWithLatestAvroPayload, %s', async ([, settings, note]) => {
  const properties = {
    'hoodie.compaction.payload.class': 'org.apache.hudi.common.model.OverwriteWithLatestAvroPayload',
    'hoodie.table.precombine.field': 'note',
    ...settings,
  }
  const hudi = hudiFolder({ version: 6, properties })
  await hudi.write('a', 1, { 1: 'z' })
  const log = hudi.log('a', 1, dataBlock(2, { 1: 'm' }), dataBlock(3, { 1: 'a' }))
  for (const n of [2, 3]) hudi.commit(n, [log], { action: 'deltacommit' })
  expect(await hudi.notes()).toEqual([note])
})
