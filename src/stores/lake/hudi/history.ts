import type { Workspace } from '../../../clients/duckdb/workspace.js'
import { textColumn } from '../../../formats/columns.js'
import { fetchFile, fileGone, parseFile } from '../../../formats/files.js'
import { fileLayouts } from '../../../formats/parquet/layouts.js'
import { partByName, selectParts } from '../../../formats/parquet/select.js'
import { quoteText } from '../../../model/sql.js'
import type { FileSlice, HudiFile } from './file-slices.js'
import type { HudiView } from './view.js'

/** The slices without the archived logs that their base files hold already. */
export async function withoutCompactedLogs(workspace: Workspace, view: HudiView): Promise<FileSlice[]> {
  // An archived write may have begun before a compaction and completed after it, so that the base file lacks
  // its rows. Only the archived timeline has its completion time.
  const inDoubt = (log: HudiFile, { base }: FileSlice) =>
    base !== undefined && log.time < base.time && !view.commits.has(log.time)
  const times = view.slices.flatMap((slice) =>
    slice.logs.filter((log) => inDoubt(log, slice)).map((log) => log.time),
  )
  if (times.length === 0) return view.slices

  const completions = await archivedCompletions(workspace, view, times)
  return view.slices.map((slice) => ({
    ...slice,
    logs: slice.logs.filter(
      (log) => !inDoubt(log, slice) || (completions.get(log.time) ?? log.time) >= (slice.base?.time ?? ''),
    ),
  }))
}

async function archivedCompletions(workspace: Workspace, { store, properties }: HudiView, times: string[]) {
  const folder = `${properties.timeline}/${properties.all['hoodie.timeline.history.path'] ?? 'history'}`
  const { objects } = await store.children(folder)
  if (objects.length === 0) return new Map<string, string>()
  const fetchNamed = (name: string) => {
    const object = objects.find(({ path }) => path === `${folder}/${name}`)
    if (!object) throw fileGone(store, `${folder}/${name}`)
    return fetchFile(store, object)
  }

  const version = await parseFile(await fetchNamed('_version_'), String)
  const names = await parseFile(await fetchNamed(`manifest_${version.trim()}`), (bytes) =>
    (JSON.parse(bytes.toString()) as { files: { fileName: string }[] }).files.map((file) => file.fileName),
  )
  const layouts = await fileLayouts(workspace, await Promise.all(names.map(fetchNamed)))
  const history = selectParts(layouts.map(partByName), ['instantTime', 'completionTime'].map(textColumn))
  const result = await workspace.connection.runAndReadAll(
    `SELECT instantTime, max(completionTime) FROM (${history})
     WHERE instantTime IN (${[...new Set(times)].map(quoteText).join(', ')}) GROUP BY ALL`,
  )
  return new Map(result.getRowsJS() as [string, string][])
}
