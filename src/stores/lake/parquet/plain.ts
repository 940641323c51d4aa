import { createHash } from 'node:crypto'
import { nestedType, partsOf } from '../../../clients/duckdb/nested.js'
import { withWorkspace } from '../../../clients/duckdb/workspace.js'
import type { ObjectStore, StoredObject } from '../../../clients/object-store.js'
import { columnsNamed, lakeColumn, textColumn } from '../../../formats/columns.js'
import { fetchFile, parquetName } from '../../../formats/files.js'
import { lookupsOf } from '../../../formats/lookups.js'
import { commonFields } from '../../../formats/parquet/common-type.js'
import { leavesOf, nullType } from '../../../formats/parquet/fields.js'
import { fileLayouts, nameUnreadableFile } from '../../../formats/parquet/layouts.js'
import { createView, partByName, selectParts, withFileValues } from '../../../formats/parquet/select.js'
import { TableNotFoundError } from '../../../model/errors.js'
import type { Column, ColumnType } from '../../../model/schema.js'
import { hadoopPath, remoteLake } from '../../remote.js'
import type { Snapshot } from '../../store.js'
import { dataFilesIn, type LakeFormat, unsupported } from '../format.js'
import { isHidden, mayHoldRows, partitionValue } from '../names.js'

const partitionFolder = /^([^=]+)=(.*)$/s

/** Signs that some of a folder's Parquet files may hold old, deleted or uncommitted rows. */
const managedLayouts: [sign: RegExp, what: string][] = [
  [/(^|\/)_delta_log\//, 'a Delta Lake table'],
  [/(^|\/)\.hoodie|_\d+(-\d+){2,}_\d{14,17}\.parquet$/, 'the files of a Hudi table, without its timeline,'],
  [/(^|\/)_spark_metadata\//, "the output of Spark's streaming file sink"],
]

export const plainParquet: LakeFormat = {
  recognises(listing) {
    const folders = listing.folders.filter((folder) => !isHidden(folder))
    // A folder of files in any format counts as a table, so that reading it says what is not supported.
    // Where there are subfolders too, it is a lake, unless the files are Parquet or the folders are partitions.
    return (
      dataFilesIn(listing).some(({ path }) => folders.length === 0 || parquetName.test(path)) ||
      folders.some((folder) => partitionFolder.test(folder))
    )
  },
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
  const isFolder = (folder: string) => all.some(({ path }) => path.startsWith(`${folder}/`))
  const objects = all.filter((object) => mayHoldRows(object, isFolder))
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

const hasNullType = (type: ColumnType): boolean =>
  type === nullType || partsOf(type).some((part) => hasNullType(part.type))

function nullsAsText(type: ColumnType): ColumnType {
  const parts = partsOf(type).map(({ name, type }) => ({ name, type: nullsAsText(type) }))
  if (parts.length > 0) return nestedType(type.kind, parts)
  return type === nullType ? { kind: 'text' } : type
}

async function takeSnapshot(store: ObjectStore, objects: StoredObject[], version: string): Promise<Snapshot> {
  const partitions = objects.map((object) => partitionOf(store, object))
  const names = [...new Set(partitions.flatMap((partition) => [...partition.keys()]))]
  const files = await Promise.all(objects.map((object) => fetchFile(store, object)))
  const values = new Map(
    files.map(({ file }, at) => [file, names.map((name) => partitions[at]?.get(name) ?? null)]),
  )

  const layouts = await withWorkspace((workspace) =>
    fileLayouts(workspace, files, { sparkCalendar: true, int96Nanos: true }),
  )
  const fields = layouts.map((layout) => layout.columns)
  const stored = commonFields(fields)
  // The types in which the column is read, if it is stored as INT96.
  const int96Types = (name: string) =>
    fields
      .flat()
      .filter((field) => field.name.toLowerCase() === name.toLowerCase())
      .flatMap((field) => leavesOf(field, field.sql))
      .flatMap(({ field }) => (field.int96 ? field.type : []))
  const columns: Column[] = [
    ...stored.map(({ name, type }) => {
      const column = lakeColumn(name, nullsAsText(type), true)
      const untyped = hasNullType(type) || int96Types(name).some(({ kind }) => kind === 'text')
      return untyped ? { ...column, untyped } : column
    }),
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
      nameUnreadableFile(workspace, files)
      const parts = layouts.map((layout) => withFileValues(partByName(layout), names, values))
      const rows = selectParts(parts, chosen)
      return createView(workspace, store.address, [rows], chosen, lookupsOf(chosen, request.keys))
    },
    async remote(request) {
      const isFine = (type: ColumnType) => type.kind !== 'timestamp' || type.precision > 6
      const fine = request.columns.find((name) => int96Types(name).some(isFine))
      if (fine) {
        const remedy = 'Spark would drop its nanoseconds. Use the default engine.'
        throw unsupported(store, `comparing the INT96 column '${fine}' in Spark is`, remedy)
      }
      const paths = objects.map(({ path }) => path)
      return remoteLake(store, 'parquet', paths, { basePath: hadoopPath(store), mergeSchema: 'true' })
    },
    close: async () => {},
  }
}
