import type { Workspace } from '../../../clients/duckdb/workspace.js'
import type { ObjectStore, StoredObject } from '../../../clients/object-store.js'
import { scalarText } from '../../../formats/avro/values.js'
import { columnsNamed, lakeColumn, textColumn } from '../../../formats/columns.js'
import { fetchFile, type LocalFile } from '../../../formats/files.js'
import { lookupsOf } from '../../../formats/lookups.js'
import { type FileLayout, fileColumn, fileLayouts, rowColumn } from '../../../formats/parquet/layouts.js'
import {
  createView,
  type FilePart,
  fileFacts,
  partByName,
  selectParts,
  withFileValues,
} from '../../../formats/parquet/select.js'
import { quoteName } from '../../../model/sql.js'
import { exactJson } from '../../../model/values.js'
import type { ScanRequest } from '../../store.js'
import { unsupported } from '../format.js'
import type { ManifestEntry } from './manifests.js'
import type { IcebergMetadata } from './metadata.js'
import { project, withMappedIds } from './projection.js'
import type { IcebergField } from './schema.js'

export interface TableFile extends ManifestEntry {
  object: StoredObject
  sequence: bigint
  specId: number
  spec: { 'source-id': number; transform: string }[]
}

interface IcebergView {
  store: ObjectStore
  metadata: IcebergMetadata
  files: TableFile[]
}

type Fetched = TableFile & LocalFile

const facts = { uri: 'vitest_cdc_uri', sequence: 'vitest_cdc_sequence', partition: 'vitest_cdc_partition' }
const sequenceOf = (alias: string) => `CAST(${alias}.${facts.sequence} AS BIGINT)`

export async function scanIceberg(
  workspace: Workspace,
  view: IcebergView,
  request: ScanRequest,
): Promise<string> {
  const files = await Promise.all(
    view.files.map(async (file) => ({ ...file, ...(await fetchFile(view.store, file.object)) })),
  )
  const holding = (content: TableFile['content']) => files.filter((file) => file.content === content)
  const columns = columnsNamed(view.metadata.fields, request.columns)
  const fields = new Map(columns.map((field) => [field.name, field]))
  const deletes: string[] = []

  if (holding('position deletes').length > 0) {
    deletes.push(await positionDeletes(workspace, holding('position deletes')))
  }
  for (const ids of new Set(holding('equality deletes').map(({ equalityIds }) => equalityIds.join()))) {
    const alike = holding('equality deletes').filter(({ equalityIds }) => equalityIds.join() === ids)
    const key = ids.split(',').map((id) => equalityField(view, Number(id)))
    for (const field of key) fields.set(field.name, field)
    deletes.push(equalityDeletes(await selectById(workspace, view, alike, key), key))
  }

  const rows = await selectById(workspace, view, holding('data'), [...fields.values()])
  const kept = deletes.map((query) => `NOT EXISTS (${query})`).join(' AND ') || 'true'
  const query = `FROM (${rows}) data WHERE ${kept}`
  return createView(workspace, view.store.address, [query], columns, lookupsOf(columns, request.keys))
}

/** A position delete applies to the rows of its own commit too. */
async function positionDeletes(workspace: Workspace, files: Fetched[]): Promise<string> {
  const columns = [textColumn('file_path'), lakeColumn('pos', { kind: 'integer', bits: 64 }, false)]
  const parts = (await fileLayouts(workspace, files)).map(partByName)
  return `FROM (${withFacts(selectParts(parts, columns), files)}) deletes
    WHERE deletes.file_path = data.${facts.uri} AND deletes.pos = data.${rowColumn}
    AND ${sequenceOf('deletes')} >= ${sequenceOf('data')}`
}

/** An equality delete applies to earlier commits only: in its partition, or in all if it has none. */
function equalityDeletes(deletes: string, key: IcebergField[]): string {
  const equal = key.map(
    ({ name }) => `deletes.${quoteName(name)} IS NOT DISTINCT FROM data.${quoteName(name)}`,
  )
  return `FROM (${deletes}) deletes WHERE ${equal.join(' AND ')} AND ${sequenceOf('deletes')} > ${sequenceOf('data')}
    AND (deletes.${facts.partition} IS NULL OR deletes.${facts.partition} = data.${facts.partition})`
}

/** The column may have been dropped since, and its name given to another. */
function equalityField({ store, metadata }: IcebergView, id: number): IcebergField {
  const field = metadata.everyField.get(id)
  if (!field)
    throw unsupported(store, `an equality delete by the field ${id}, which is not a top-level column, is`)
  return { ...field, name: `vitest_cdc_field${id}` }
}

function withFacts(query: string, files: Fetched[]): string {
  const rows = files.map(
    ({ file, uri, sequence, specId, spec, partition }): [string, ...(string | null)[]] => {
      const partitioned = spec.some(({ transform }) => transform !== 'void')
      return [file, uri, String(sequence), partitioned ? exactJson([specId, ...partition]) : null]
    },
  )
  return `FROM (${query}) JOIN ${fileFacts(Object.values(facts), rows)} USING (${fileColumn})`
}

async function selectById(workspace: Workspace, view: IcebergView, files: Fetched[], fields: IcebergField[]) {
  const layouts = await fileLayouts(workspace, files)
  const parts = layouts.map((layout) => partById(view, layout, fields))
  return withFacts(selectParts(parts, fields), files)
}

function partById(
  { store, metadata }: IcebergView,
  layout: FileLayout<Fetched>,
  fields: IcebergField[],
): FilePart {
  const hasIds = layout.columns.some(({ id }) => id !== undefined)
  if (!hasIds && !metadata.nameMapping) {
    const remedy = "Set the table's schema.name-mapping.default."
    throw unsupported(store, `${layout.files[0]?.address}, whose columns have no field ids, is`, remedy)
  }
  const columns = hasIds ? layout.columns : withMappedIds(layout.columns, metadata.nameMapping)
  const values = new Map<string, string>()
  for (const field of fields) {
    const stored = columns.find(({ id }) => id === field.id)
    if (stored) values.set(field.name, project(stored.sql, stored, field))
  }

  // A file that was imported from Hive lacks its partition columns.
  const absent = fields.filter(({ name }) => !values.has(name))
  return withFileValues(
    { relation: layout.relation, valueOf: ({ name }) => values.get(name) },
    absent.map(({ name }) => name),
    new Map(layout.files.map((file) => [file.file, absent.map((field) => partitionText(file, field))])),
  )
}

function partitionText({ spec, partition }: TableFile, { id, type }: IcebergField): string | null {
  const value =
    partition[spec.findIndex((field) => field['source-id'] === id && field.transform === 'identity')]
  return value === undefined || value === null ? null : scalarText(value, type)
}
