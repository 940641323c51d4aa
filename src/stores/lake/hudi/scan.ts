import { posix } from 'node:path'
import type { Workspace } from '../../../clients/duckdb/workspace.js'
import { columnsNamed } from '../../../formats/columns.js'
import { fetchFile } from '../../../formats/files.js'
import { type Lookup, lookupSql, lookupsOf } from '../../../formats/lookups.js'
import { fileColumn, fileLayouts } from '../../../formats/parquet/layouts.js'
import { mayHold } from '../../../formats/parquet/ranges.js'
import {
  createView,
  type FilePart,
  fileFacts,
  selectParts,
  withFileValues,
} from '../../../formats/parquet/select.js'
import type { Column } from '../../../model/schema.js'
import type { ScanRequest } from '../../store.js'
import { unsupported } from '../format.js'
import { partitionValue } from '../names.js'
import type { FileSlice } from './file-slices.js'
import { withoutCompactedLogs } from './history.js'
import { forcedColumn, loadLogs, type SliceRows } from './load-logs.js'
import { mergeFacts, mergeQuery } from './merge.js'
import { mergeRules } from './merge-rules.js'
import { hudiPart } from './promotion.js'
import { refuseRenamedColumns } from './renames.js'
import type { HudiView } from './view.js'

export async function scanHudi(workspace: Workspace, view: HudiView, request: ScanRequest): Promise<string> {
  const columns = columnsNamed(view.schema.columns, request.columns)
  const lookups = lookupsOf(columns, request.keys)
  const slices = await slicesWithKeys(workspace, view, await withoutCompactedLogs(workspace, view), lookups)
  const files = slices.flatMap(({ base, logs }) => (base ? [base, ...logs] : logs))
  await refuseRenamedColumns(view, files)
  // Fetched in parallel here, as the steps below would fetch them one at a time.
  await Promise.all(files.map(({ path }) => fetchFile(view.store, view.objectAt(path))))

  const logged = slices.filter(({ logs }) => logs.length > 0)
  const plain = slices.filter(({ logs }) => logs.length === 0)
  const queries = [select(view, await baseFiles(workspace, view, plain), columns)]
  if (logged.length > 0) queries.push(await merged(workspace, view, logged, columns, lookups))
  return createView(workspace, view.store.address, queries, columns, lookups)
}

/** A log can bring any key, so only a slice without one can be ruled out by its footer. */
async function slicesWithKeys(workspace: Workspace, view: HudiView, slices: FileSlice[], lookups: Lookup[]) {
  const asked = lookups.filter(({ name }) => !view.properties.droppedPartitions.includes(name))
  const wanted = await Promise.all(
    slices.map(
      ({ base, logs }) =>
        !base || logs.length > 0 || mayHold(workspace, view.store, view.objectAt(base.path), asked),
    ),
  )
  return slices.filter((_, at) => wanted[at])
}

async function baseFiles(workspace: Workspace, view: HudiView, slices: FileSlice[]): Promise<SliceRows> {
  const blocks = []
  for (const slice of slices) {
    if (slice.base) blocks.push({ slice, ...(await fetchFile(view.store, view.objectAt(slice.base.path))) })
  }
  return { parts: (await fileLayouts(workspace, blocks, { sparkCalendar: true })).map(hudiPart), blocks }
}

async function merged(
  workspace: Workspace,
  view: HudiView,
  slices: FileSlice[],
  wanted: Column[],
  lookups: Lookup[],
) {
  const rules = mergeRules(view)
  const needed = [...wanted, rules.key, ...rules.ordering, ...rules.markers.map(({ column }) => column)]
  const columns = [...new Map(needed.map((column) => [column.name, column])).values(), forcedColumn]
  const withFacts = (source: SliceRows) => {
    const facts = fileFacts(
      [mergeFacts.group, mergeFacts.place, mergeFacts.only],
      source.blocks.map((block, at) => [
        block.file,
        block.slice.group,
        String(at),
        block.onlyColumns?.join() ?? null,
      ]),
    )
    return `(${select(view, source, columns)}) JOIN ${facts} USING (${fileColumn})`
  }
  // Every version of a record has its key's values, so the other records need no merging.
  const byKey = lookupSql(lookups.filter(({ name }) => view.schema.key.includes(name)))
  const base = `(FROM ${withFacts(await baseFiles(workspace, view, slices))} WHERE ${byKey})`
  const logs = withFacts(await loadLogs(workspace, view, { slices, columns, rules }))
  return mergeQuery({ base, logs }, wanted, rules)
}

function select(view: HudiView, { parts, blocks }: SliceRows, columns: Column[]): string {
  const dropped = view.properties.droppedPartitions
  if (!columns.some(({ name }) => dropped.includes(name))) return selectParts(parts, columns)
  const values = new Map(
    blocks.map(({ file, slice }) => [file, partitionValues(view, posix.dirname(slice.group))]),
  )
  // Some writes put the dropped columns in their files after all, full of NULL.
  const without = (part: FilePart): FilePart => ({
    ...part,
    valueOf: (column) => (dropped.includes(column.name) ? undefined : part.valueOf(column)),
  })
  return selectParts(
    parts.map((part) => withFileValues(without(part), dropped, values)),
    columns,
  )
}

function partitionValues({ store, properties }: HudiView, partition: string): (string | null)[] {
  const { droppedPartitions: names, all } = properties
  const folders = names.length === 1 ? [partition] : partition.split('/')
  const generator = all['hoodie.table.keygenerator.type'] ?? all['hoodie.table.keygenerator.class'] ?? ''
  if (
    folders.length !== names.length ||
    /timestamp/i.test(generator + all['hoodie.table.partition.fields'])
  ) {
    throw unsupported(
      store,
      `recovering the dropped columns ${names.join(', ')} from the folder ${partition} is`,
    )
  }
  const escaped = all['hoodie.datasource.write.partitionpath.urlencode'] === 'true'
  return folders.map((folder, index) => {
    const prefix = `${names[index]}=`
    return partitionValue(folder.startsWith(prefix) ? folder.slice(prefix.length) : folder, escaped)
  })
}
