import { expect, onTestFinished, test } from 'vitest'
import { withWorkspace } from '../../../src/clients/duckdb/workspace.js'
import { openObjectStore } from '../../../src/clients/object-store.js'
import { liveRows } from '../../../src/stores/duckdb/live-rows.js'
import { hudi as format } from '../../../src/stores/lake/hudi/hudi.js'
import { avroFile, tableAt } from '../lake/folders.js'
import { hudiFolder, instant, notesOf } from './hudi-folder.js'

/** The table, whose writer does `meanwhile` just before the first call of `method` that `when` accepts. */
function interrupted(hudi, method, when, meanwhile) {
  const store = openObjectStore(hudi.folder)
  onTestFinished(store.close)
  let done = false
  const snapshot = format.open({
    ...store,
    async [method](argument) {
      if (!done && when(argument)) {
        done = true
        await meanwhile()
      }
      return store[method](argument)
    },
  })
  onTestFinished(() => expect(done).toBe(true))
  const table = { snapshot, rows: () => liveRows(table) }
  return table
}

const listingData = ['children', (folder) => folder === ''] as const
const fetchingData = ['localFile', ({ path }) => path.endsWith('.parquet')] as const

function cleanPlan(hudi, file) {
  const info = { type: 'record', name: 'Info', fields: [{ name: 'filePath', type: 'string' }] }
  const type = { type: 'map', values: { type: 'array', items: info } }
  return avroFile(
    { type: 'record', name: 'Plan', fields: [{ name: 'filePathsToBeDeletedPerPartition', type }] },
    [{ filePathsToBeDeletedPerPartition: { '': [{ filePath: `file:${hudi.path(file)}` }] } }],
  )
}

test.for([
  ['listed', listingData],
  ['fetched', fetchingData],
])('a file that is cleaned before it is %s starts the read again', async ([, moment]) => {
  const hudi = hudiFolder()
  const old = await hudi.write('a', 1, { 1: 'old' })
  await hudi.write('b', 2, { 2: 'untouched' })
  const table = interrupted(hudi, ...moment, async () => {
    await hudi.write('a', 3, { 1: 'new' })
    hudi.remove(old)
  })
  expect(await notesOf(table)).toEqual(['new', 'untouched'])
})

test("so does an archived commit's file, of which only the cleaner's plan tells", async () => {
  const hudi = hudiFolder()
  const old = await hudi.write('a', 1, { 1: 'old' })
  await hudi.write('b', 2, { 2: 'untouched' })
  hudi.archive(1)
  const table = interrupted(hudi, ...listingData, async () => {
    await hudi.write('a', 3, { 1: 'new' })
    hudi.put(`${hudi.timeline}/${instant(4)}.clean.requested`, await cleanPlan(hudi, old))
    hudi.remove(old)
  })
  expect(await notesOf(table)).toEqual(['new', 'untouched'])
})

test('a commit that is archived before its metadata is read starts the read again', async () => {
  const hudi = hudiFolder()
  await hudi.write('a', 1, { 1: 'cold' })
  await hudi.write('b', 2, { 2: 'hot' })
  const table = interrupted(
    hudi,
    'localFile',
    ({ path }) => path.endsWith('.commit'),
    () => hudi.archive(1),
  )
  expect(await notesOf(table)).toEqual(['cold', 'hot'])
})

test('a commit that is rolled back during a read is left out', async () => {
  const hudi = hudiFolder()
  await hudi.write('a', 1, { 1: 'restored' })
  const undone = await hudi.write('a', 2, { 1: 'undone' })
  const table = interrupted(hudi, ...listingData, () => {
    hudi.archive(2)
    hudi.remove(undone)
  })
  expect(await notesOf(table)).toEqual(['restored'])
})

test('a scan keeps its rows when their file is cleaned before the query', async () => {
  const hudi = hudiFolder()
  const file = await hudi.write('a', 1, { 1: 'old' })
  const snapshot = await tableAt(hudi.folder).snapshot()
  await withWorkspace(async (workspace) => {
    const relation = await snapshot.scan(workspace, { columns: ['note'] })
    hudi.remove(file)
    expect((await workspace.connection.runAndReadAll(`FROM ${relation}`)).getRows()).toEqual([['old']])
  })
})

test('a committed file that is gone for good is named, and no older version is read in its place', async () => {
  const hudi = hudiFolder()
  await hudi.write('a', 1, { 1: 'old' })
  const lost = await hudi.write('a', 2, { 1: 'new' })
  hudi.remove(lost)
  await expect(hudi.notes()).rejects.toThrow(`${hudi.path(lost)} belongs to the table but is not there`)
})
