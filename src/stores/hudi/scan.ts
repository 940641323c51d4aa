import type { ObjectStore, StoredObject } from '../../clients/object-store.js'
import type { TableSchema } from '../../model/schema.js'
import type { Workspace } from '../duckdb/workspace.js'
import { columnsNamed } from '../lake/columns.js'
import { fetchFile } from '../lake/files.js'
import { unsupported } from '../lake/format.js'
import { fileLayouts } from '../parquet/layouts.js'
import { createView, partByName, selectParts } from '../parquet/select.js'
import type { FileSlice } from './file-slices.js'
import type { HudiProperties } from './properties.js'
import type { Timeline } from './timeline.js'

/** A table as one snapshot found it. */
export interface HudiView {
  store: ObjectStore
  properties: HudiProperties
  timeline: Timeline
  schema: TableSchema
  slices: FileSlice[]
  objectAt(path: string): StoredObject
}

export async function scanHudi(workspace: Workspace, view: HudiView, names: string[]): Promise<string> {
  const { store, slices, properties } = view
  if (slices.some(({ logs }) => logs.length > 0)) throw unsupported(store, 'Hudi log files are')
  if (properties.droppedPartitions.length > 0) throw unsupported(store, 'dropped partition columns are')
  const columns = columnsNamed(view.schema.columns, names)
  const bases = slices.flatMap(({ base }) => base ?? [])
  const files = await Promise.all(bases.map(({ path }) => fetchFile(store, view.objectAt(path))))
  const parts = (await fileLayouts(workspace, files)).map(partByName)
  return createView(workspace, selectParts(parts, columns), columns)
}
