import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import avsc from 'avsc'
import { tableAt, testFolder, writeParquet } from '../lake/folders.js'

const nullable = (name, type) => ({ name, type: ['null', type] })
const record = (name, ...fields) => ({ type: 'record', name, fields })
const schema = record('row', nullable('id', 'int'), nullable('note', 'string'))
const logSchema = record('row', nullable('_hoodie_record_key', 'string'), ...schema.fields)

export const instant = (n) => `2024010100${String(n).padStart(7, '0')}`

/**
 * Lays a table of `id` and `note` out file by file, to stop it in states that a writer passes through
 * too quickly to catch. Instants are small numbers, and rows are `{ [id]: note }`.
 */
export function hudiFolder({ version = 9, properties = {}, folder = testFolder() } = {}) {
  const timeline = version < 8 ? '.hoodie' : '.hoodie/timeline'
  const path = (name) => join(folder, name)
  function put(name, bytes = '' as string | Buffer) {
    mkdirSync(dirname(path(name)), { recursive: true })
    writeFileSync(path(name), bytes)
    return name
  }
  const settings = {
    'hoodie.table.name': 'todos',
    'hoodie.table.version': version,
    'hoodie.table.recordkey.fields': 'id',
    ...properties,
  }
  put(
    '.hoodie/hoodie.properties',
    Object.entries(settings)
      .map((entry) => entry.join('='))
      .join('\n'),
  )

  const completed = (n, action, end = n) =>
    `${timeline}/${instant(n)}${version < 8 ? '' : `_${instant(end)}`}.${action}`
  const hudi = {
    folder,
    timeline,
    path,
    put,
    completed,
    remove: (...names) => names.forEach((name) => void rmSync(path(name), { force: true })),
    async base(group, n, rows, token = '0-1-1') {
      const name = `${group}_${token}_${instant(n)}.parquet`
      const values = Object.entries(rows).map(([id, note]) => `('${id}', ${id}, '${note}')`)
      await writeParquet(path(name), `FROM (VALUES ${values}) t(_hoodie_record_key, id, note)`)
      return name
    },
    log: (group, n, ...blocks) => put(`.${group}_${instant(n)}.log.1_0-1-1`, Buffer.concat(blocks)),
    begin(n, action = 'commit') {
      put(`${timeline}/${instant(n)}.${action}.requested`)
      put(`${timeline}/${instant(n)}${action === 'commit' ? '' : `.${action}`}.inflight`)
    },
    commit(n, files, { action = 'commit', end = n, extra = {}, ...rest } = {}) {
      const stats = files.map((name) => ({ path: name, fileSizeInBytes: statSync(path(name)).size }))
      const extraMetadata = { schema: JSON.stringify(schema), ...extra }
      hudi.begin(n, action)
      return put(
        completed(n, action, end),
        JSON.stringify({ partitionToWriteStats: { '': stats }, extraMetadata, ...rest }),
      )
    },
    /** A committed base file. */
    async write(group, n, rows) {
      const name = await hudi.base(group, n, rows)
      hudi.commit(n, [name])
      return name
    },
    archive(n, action = 'commit', end = n) {
      const pending = ['inflight', `${action}.inflight`, `${action}.requested`]
      hudi.remove(completed(n, action, end), ...pending.map((state) => `${timeline}/${instant(n)}.${state}`))
    },
    notes: () => notesOf(tableAt(folder)),
  }
  return hudi
}

/** Every row's note, in order, so that a row that is there twice shows. */
export async function notesOf(table) {
  return (await table.rows()).map(({ note }) => note).sort()
}

function int(value) {
  const bytes = Buffer.alloc(4)
  bytes.writeInt32BE(value)
  return bytes
}
const long = (value) => Buffer.concat([int(0), int(value)])
const sized = (bytes) => Buffer.concat([int(bytes.length), bytes])

/** `header` is by Hudi's key numbers. */
export function logBlock(type, header, content = Buffer.alloc(0)) {
  const entries = Object.entries(header).flatMap(([key, text]) => [
    int(Number(key)),
    sized(Buffer.from(text)),
  ])
  const body = Buffer.concat([
    int(1),
    int(type),
    int(entries.length / 2),
    ...entries,
    long(content.length),
    content,
    int(0),
  ])
  return Buffer.concat([Buffer.from('#HUDI#'), long(body.length + 8), body, long(body.length + 14)])
}

export function dataBlock(n, rows) {
  const type = avsc.Type.forSchema(logSchema)
  const records = Object.entries(rows).map(([id, note]) =>
    sized(type.toBuffer({ _hoodie_record_key: id, id: Number(id), note })),
  )
  const content = Buffer.concat([int(3), int(records.length), ...records])
  return logBlock(3, { 0: instant(n), 2: JSON.stringify(logSchema) }, content)
}

export function deleteBlock(n, ids, version = 3) {
  const items = record('Delete', ...['key', 'partition', 'ordering'].map((name) => nullable(name, 'string')))
  const deletes = ids.map((id) => ({ key: String(id), partition: '', ordering: null }))
  const list = avsc.Type.forSchema({ type: 'array', items }).toBuffer(deletes)
  return logBlock(1, { 0: instant(n) }, Buffer.concat([int(version), sized(list)]))
}

export const rollbackBlock = (n, target) => logBlock(0, { 0: instant(n), 1: instant(target), 3: '0' })
