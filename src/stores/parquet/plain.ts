import { createHash } from 'node:crypto'
import type { ObjectStore, StoredObject } from '../../clients/object-store.js'
import { TableNotFoundError } from '../../model/errors.js'
import type { Column } from '../../model/schema.js'
import { withWorkspace } from '../duckdb/workspace.js'
import { columnsNamed, lakeColumn, textColumn } from '../lake/columns.js'
import { fetchFile } from '../lake/files.js'
import { type LakeFormat, unsupported } from '../lake/format.js'
import { lookupsOf } from '../lake/lookups.js'
import { hadoopPath, remoteLake } from '../remote.js'
import type { Snapshot } from '../store.js'
import { commonFields } from './common-type.js'
import { fileLayouts } from './layouts.js'
import { partitionValue } from './partitions.js'
import { createView, partByName, selectParts, withFileValues } from './select.js'

const parquetName = /\.(parquet|parq|pq)$/i
const partitionFolder = /^([^=]+)=(.*)$/s

/** As for Spark and Hive: `_SUCCESS`, `_temporary`, checksums and the like. */
const isHidden = (name: string) => name.startsWith('.') || (name.startsWith('_') && !name.includes('='))

/** Signs that some of a folder's Parquet files may hold old, deleted or uncommitted rows. */
const managedLayouts: [sign: RegExp, what: string][] = [
  [/(^|\/)_delta_log\//, 'a Delta Lake table'],
  [/(^|\/)\.hoodie|-\d+_\d+-\d+-\d+_\d{14,17}\.parquet$/, 'the files of a Hudi table, without its timeline,'],
  [/(^|\/)_spark_metadata\//, "the output of Spark's streaming file sink"],
]

export const plainParquet: LakeFormat = {
  recognises: ({ objects, folders }) =>
    objects.some(({ path }) => !isHidden(path) && parquetName.test(path)) ||
    folders.some((folder) => !isHidden(folder) && partitionFolder.test(folder)),
  open(store) {
    let last: Snapshot | undefined
    return async () => {
      const objects = await listDataFiles(store)
      const version = createHash('sha256').update(JSON.stringify(objects)).digest('hex').slice(0, 16)
      if (last?.version !== version) last = await takeSnapshot(store, objects, version)
      return last
    }
  },
}

async function listDataFiles(store: ObjectStore): Promise<StoredObject[]> {
  const all = await store.list('')
  for (const [sign, what] of managedLayouts) {
    const found = all.find(({ path }) => sign.test(path))
    if (found) throw unsupported(store, `reading ${what} as plain Parquet is`, `It shows in ${found.path}.`)
  }
  // Hive gives its files no extension, so any other file counts, unless it is an empty marker.
  const objects = all.filter(
    ({ path, size }) => !path.split('/').some(isHidden) && (size > 0 || parquetName.test(path)),
  )
  if (objects.length === 0) throw new TableNotFoundError(`There are no Parquet files at ${store.address}.`)
  return objects
}

function partitionOf(store: ObjectStore, { path }: StoredObject): Map<string, string | null> {
  const folders = path.split('/').slice(0, -1)
  return new Map(
    folders.map((folder) => {
      const [, name, value = ''] = partitionFolder.exec(folder) ?? []
      if (!name) {
        throw unsupported(
          store,
          `the folder '${folder}' in ${path} is`,
          'Partition folders are named column=value.',
        )
      }
      return [partitionValue(name) ?? name, partitionValue(value)]
    }),
  )
}

async function takeSnapshot(store: ObjectStore, objects: StoredObject[], version: string): Promise<Snapshot> {
  const partitions = objects.map((object) => partitionOf(store, object))
  const names = [...new Set(partitions.flatMap((partition) => [...partition.keys()]))]
  const files = await Promise.all(objects.map((object) => fetchFile(store, object)))
  const values = new Map(
    files.map(({ file }, at) => [file, names.map((name) => partitions[at]?.get(name) ?? null)]),
  )

  const layouts = await withWorkspace((workspace) => fileLayouts(workspace, files))
  const stored = commonFields(layouts.map((layout) => layout.columns))
  const columns: Column[] = [
    ...stored.map(({ name, type }) => lakeColumn(name, type, true)),
    // A folder's name does not say whether 007 is a number.
    ...names
      .filter((name) => !stored.some((field) => field.name.toLowerCase() === name.toLowerCase()))
      .map((name) => ({ ...textColumn(name), untyped: true })),
  ]
  return {
    schema: { columns, key: [] },
    version,
    committedAt: objects.reduce((latest, { modifiedAt }) => Math.max(latest, modifiedAt), 0),
    partitionedBy: names,
    representation: 'typed',
    async scan(workspace, request) {
      const chosen = columnsNamed(columns, request.columns)
      const parts = (await fileLayouts(workspace, files)).map((layout) =>
        withFileValues(partByName(layout), names, values),
      )
      return createView(
        workspace,
        store.address,
        [selectParts(parts, chosen)],
        chosen,
        lookupsOf(chosen, request.keys),
      )
    },
    remote: async () =>
      remoteLake(
        store,
        'parquet',
        objects.map(({ path }) => path),
        { basePath: hadoopPath(store), mergeSchema: 'true' },
      ),
    close: async () => {},
  }
}
