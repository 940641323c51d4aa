import type { ObjectStore, StoredObject } from '../../../clients/object-store.js'
import { textColumn } from '../../../formats/columns.js'
import { fileGone } from '../../../formats/files.js'
import { SnapshotExpiredError } from '../../../model/errors.js'
import { remoteLake } from '../../remote.js'
import type { Snapshot } from '../../store.js'
import { type LakeFormat, unsupported } from '../format.js'
import { fileSlices, isKnownName } from './file-slices.js'
import { type HudiMetadata, hudiMetadata } from './metadata.js'
import { scanHudi } from './scan.js'
import { hudiSchema } from './schema.js'
import { byCompletion, type Instant, type Timeline } from './timeline.js'

const metaColumns = {
  commit: '_hoodie_commit_time',
  partition: '_hoodie_partition_path',
  recordKey: '_hoodie_record_key',
}

export const hudi: LakeFormat = {
  recognises: ({ folders }) => folders.includes('.hoodie'),
  open(store) {
    const metadata = hudiMetadata(store)
    return () => takeSnapshot(store, metadata)
  },
}

async function takeSnapshot(store: ObjectStore, metadata: HudiMetadata): Promise<Snapshot> {
  // The timeline comes first, so that every file it has committed is there to be listed.
  const { properties, timeline } = await metadata.current()
  const [objects, commits] = await Promise.all([
    listDataFiles(store),
    Promise.all(
      timeline.writes.map(async (write) => [write.time, await metadata.commit(write)] as const),
    ).then((entries) => new Map(entries)),
  ])
  const later = await metadata.timeline(properties)
  requireStillCommitted(store, timeline, later)

  for (const [time, { files }] of commits) {
    const unknown = [...files.keys()].find((path) => !isKnownName(path))
    if (unknown) {
      const reason = 'It is named neither as a Parquet base file nor as a log file.'
      throw unsupported(store, `the file ${unknown} of the commit ${time} is`, reason)
    }
  }

  // A listing just lacks a file that was deleted, and an older version would be read in its place. So the file
  // slices are chosen among all the files that the timeline names, and one that was not listed is an error.
  const cleaned = await Promise.all(cleansBetween(timeline, later).map(metadata.cleanPlan))
  const written = [...commits].flatMap(([time, { files }]) =>
    time >= timeline.start ? [...files.keys()] : [],
  )
  const known = new Set([...objects.keys(), ...written, ...cleaned.flat()])
  const slices = fileSlices(known, { version: properties.version, timeline, commits })
  const objectAt = (path: string): StoredObject => {
    const object = objects.get(path)
    if (!object) throw fileGone(store, path)
    return object
  }
  for (const { path } of slices.flatMap(({ base }) => base ?? [])) {
    if (!objectAt(path).path.endsWith('.parquet')) throw unsupported(store, `the base file ${path} is`)
  }

  const last = byCompletion(timeline).at(-1)
  const schema = hudiSchema(properties, [...commits.values()])
  if (schema.columns.length === 0 && slices.length > 0) {
    throw unsupported(store, 'a Hudi table whose commits and properties hold no schema is')
  }
  const view = { store, properties, timeline, commits, schema, slices, objectAt }
  const withMeta = { ...schema, columns: [...schema.columns, ...Object.values(metaColumns).map(textColumn)] }
  return {
    schema,
    version: last?.time ?? 'empty',
    committedAt: last?.object.modifiedAt,
    partitionedBy: properties.partitions,
    representation: 'typed',
    scan: (workspace, request) => scanHudi(workspace, view, request),
    remote: async () =>
      remoteLake(store, 'hudi', [''], { 'as.of.instant': timeline.writes.at(-1)?.time ?? '' }),
    provenance: {
      ordering: properties.ordering,
      partitions: properties.partitions,
      columns: metaColumns,
      scan: (workspace, request) => scanHudi(workspace, { ...view, schema: withMeta }, request),
    },
    close: async () => {},
  }
}

async function listDataFiles(store: ObjectStore): Promise<Map<string, StoredObject>> {
  // Without partitions there is no need to page through `.hoodie`.
  const top = await store.children('')
  const objects = top.folders.some((folder) => folder !== '.hoodie') ? await store.list('') : top.objects
  const nestedTables = objects.flatMap(
    ({ path }) => /^(?!\.hoodie\/)(.*\/)\.hoodie\/hoodie\.properties$/.exec(path)?.[1] ?? [],
  )
  const foreign = ['.hoodie/', ...nestedTables]
  const own = objects.filter(({ path }) => !foreign.some((folder) => path.startsWith(folder)))
  return new Map(own.map((object) => [object.path, object]))
}

/** Archiving removes only the oldest writes. If any other has gone, the table was rolled back, restored or wiped. */
function requireStillCommitted(store: ObjectStore, timeline: Timeline, later: Timeline): void {
  const kept = new Set(later.writes.map(({ time }) => time))
  const last = timeline.writes.at(-1)
  const lost = timeline.writes.find(
    (write) => !kept.has(write.time) && (write.time >= later.start || write === last),
  )
  if (lost)
    throw new SnapshotExpiredError(`${store.address} lost its commit ${lost.time} while it was being read.`)
}

/** Only a clean that was planned after a newer write can delete a file that `timeline` needs. */
function cleansBetween(timeline: Timeline, later: Timeline): Instant[] {
  const seen = new Set(timeline.instants.map(({ object }) => object.path))
  return later.instants.filter(
    ({ action, state, object }) => action === 'clean' && state === 'requested' && !seen.has(object.path),
  )
}
