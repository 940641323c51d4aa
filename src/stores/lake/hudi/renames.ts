import { fetchFile, parseFile } from '../../../formats/files.js'
import { unsupported } from '../format.js'
import type { HudiFile } from './file-slices.js'
import { compareText } from './timeline.js'
import type { HudiView } from './view.js'

/** Hudi's internal schema, which numbers its fields. */
type Type = string | { fields?: { id: number; name: string; type: Type }[]; element?: Type; value?: Type }

function fieldIds(type: Type | undefined, parent = ''): [name: string, id: number][] {
  if (typeof type !== 'object') return []
  if (!type.fields) return fieldIds(type.element ?? type.value, parent)
  return type.fields.flatMap(({ id, name, type }) => [
    [parent + name, id],
    ...fieldIds(type, `${parent}${name}.`),
  ])
}

/** With schema on read, old files keep a column's old name, and matching by name would lose its values. */
export async function refuseRenamedColumns({ store, commits }: HudiView, files: HudiFile[]): Promise<void> {
  const latest = [...commits.values()].findLast(({ extra }) => extra.latest_schema)?.extra.latest_schema
  if (!latest || files.length === 0) return
  const { objects } = await store.children('.hoodie/.schema')
  const newest = objects.findLast(({ path }) => path.endsWith('.schemacommit'))
  if (!newest) return

  const history = await parseFile(await fetchFile(store, newest), (bytes) => {
    // A version is an instant, which has more digits than a number holds.
    const text = bytes.toString().replace(/("version_id"\s*:\s*)(-?\d+)/g, '$1"$2"')
    const { schemas }: { schemas: (Type & { version_id: string })[] } = JSON.parse(text)
    return schemas.toSorted((a, b) => compareText(a.version_id, b.version_id))
  })
  const [oldest = ''] = files.map(({ time }) => time).sort(compareText)
  const firstInUse = history.findLastIndex((schema) => schema.version_id <= oldest)
  const earlier = history.slice(Math.max(0, firstInUse)).flatMap((schema) => fieldIds(schema))
  for (const [name, id] of fieldIds(JSON.parse(latest))) {
    if (earlier.some(([oldName, oldId]) => (oldName === name) !== (oldId === id))) {
      throw unsupported(
        store,
        `the column '${name}' was renamed, or dropped and added again, after some files were written, which is`,
        'Rewrite those files by clustering the table.',
      )
    }
  }
}
