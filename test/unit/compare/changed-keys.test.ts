import { readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { afterAll, expect, onTestFinished, test, vi } from 'vitest'
import { propagated } from '../../../src/checks/propagated.js'
import { connectS3 } from '../../../src/clients/s3.js'
import { localS3 } from '../../support/aws.js'
import { startMinio } from '../../support/services.js'
import { dataBlock, deleteBlock, hudiFolder, instant } from '../hudi/hudi-folder.js'
import { tableAt, writeParquet } from '../lake/folders.js'
import { differences, testDatabase } from './tables.js'

const { table } = await testDatabase()
const minio = await startMinio()
const s3 = await connectS3(localS3(minio.s3))
afterAll(() => {
  s3.client.destroy()
  return minio.stop()
})

const perFile = 25_000
const note = `lpad(id::text, 6, '0') || md5(id::text) || md5((-id)::text)`
const ids = (first, last) => `generate_series(${first}, ${last}) ids(id)`
const source = await table(
  'id int primary key, note text',
  `SELECT id, ${note} FROM ${ids(0, 3 * perFile - 1)}`,
)

/** Three files, each with a run of the keys and large enough to be worth skipping. */
async function threeFiles(wrong = -1) {
  const hudi = hudiFolder()
  const names = ['a', 'b', 'c'].map((group) => `${group}_0-1-1_${instant(1)}.parquet`)
  for (const [at, name] of names.entries()) {
    const rows = `SELECT id::text AS _hoodie_record_key, id::int AS id, ${note} || if(id = ${wrong}, '!', '') AS note`
    await writeParquet(hudi.path(name), `${rows} FROM ${ids(at * perFile, (at + 1) * perFile - 1)}`)
  }
  hudi.commit(1, names)
  return { hudi, names }
}

test('a change costs its own rows and file, and polling fetches no data again', async () => {
  const { hudi, names } = await threeFiles(perFile + 1)
  for (const entry of readdirSync(hudi.folder, { recursive: true, withFileTypes: true })) {
    const file = join(entry.parentPath, entry.name)
    const Key = `costs/${relative(hudi.folder, file)}`
    if (entry.isFile()) await s3.client.putObject({ Bucket: 'lake', Key, Body: readFileSync(file) })
  }
  const getObject = vi.spyOn(s3.sdk.S3.prototype, 'getObject')
  onTestFinished(() => getObject.mockRestore())
  const sourceRows = []
  const pair = {
    source,
    target: tableAt('s3://lake/costs', localS3(minio.s3)),
    options: {},
    wait: { once: true },
    progress: (step) => (rows) => step === 'Reading the source' && sourceRows.push(rows),
  }
  async function look() {
    getObject.mockClear()
    const { findings } = await propagated(pair, [{ key: { id: perFile } }, { key: { id: perFile + 1 } }], 0)
    expect(findings).toMatchObject([{ kind: 'changed', key: { id: perFile + 1 } }])
    return getObject.mock.calls.map(([request]) => request).filter(({ Key }) => Key.endsWith('.parquet'))
  }

  const whole = (await look()).filter(({ Range }) => !Range)
  expect(whole.map(({ Key }) => Key)).toEqual([`costs/${names[1]}`])
  expect(await look()).toEqual([])
  expect(sourceRows).toEqual([2, 2])
})

test.for([0, perFile - 1, perFile, 3 * perFile - 1])(
  'the key %i at the edge of a file is found',
  async (id) => {
    const target = tableAt((await threeFiles(id)).hudi.folder)
    expect(await differences(source, target, {}, { keys: [{ id }] })).toEqual([`changed ${id} note`])
  },
)

test('a text key at the edge of a file is found', async () => {
  const target = tableAt((await threeFiles()).hudi.folder)
  const keys = await source.catalog.query(`SELECT ${note} AS note FROM ${ids(perFile - 1, perFile)}`)
  const keyed = table('id int, note text primary key', `SELECT 0, ${note} FROM ${ids(perFile - 1, perFile)}`)
  expect(await differences(keyed, target, {}, { keys })).toEqual(keys.map(({ note }) => `changed ${note} id`))
})

test('a log is read for keys outside its base file’s range', async () => {
  const { hudi } = await threeFiles()
  const log = hudi.log('a', 2, dataBlock(2, { 5: 'later', 999999: 'new' }), deleteBlock(2, [6]))
  hudi.commit(2, [log], { action: 'deltacommit' })
  const lookUp = (...ids) =>
    differences(source, tableAt(hudi.folder), {}, { keys: ids.map((id) => ({ id })) })
  expect(await lookUp(999_999)).toEqual(['extra 999999'])
  expect(await lookUp(4, 5, 6)).toEqual(['missing 6', 'changed 5 note'])
})
