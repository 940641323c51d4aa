import { posix } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { z } from 'zod'
import type { ObjectStore, StoredObject } from '../../../clients/object-store.js'
import { cachedParser } from '../../../formats/files.js'
import { SnapshotExpiredError, TableNotFoundError } from '../../../model/errors.js'
import { unsupported } from '../format.js'
import { type IcebergField, storedFields } from './schema.js'
import { validated } from './validate.js'

/** Gives ids to the columns of files that were written before the table was Iceberg's. */
const nameMapping = z.object({
  'field-id': z.int().optional(),
  names: z.array(z.string()),
  get fields() {
    return z.array(nameMapping).optional()
  },
})
export type NameMapping = z.infer<typeof nameMapping>[]

const specFields = z.array(z.object({ 'source-id': z.int(), transform: z.string() }))
const storedSchema = z.object({
  'schema-id': z.int().default(0),
  'identifier-field-ids': z.array(z.int()).default([]),
  fields: storedFields,
})
const storedSnapshot = z.object({
  'snapshot-id': z.string(),
  'timestamp-ms': z.number(),
  'manifest-list': z.string().optional(),
  summary: z.record(z.string(), z.unknown()).optional(),
})
const storedMetadata = z.object({
  'table-uuid': z.string().optional(),
  location: z.string(),
  schemas: z.array(storedSchema),
  'current-schema-id': z.int(),
  'partition-specs': z.array(z.object({ 'spec-id': z.int(), fields: specFields })),
  properties: z.record(z.string(), z.string()).default({}),
  'current-snapshot-id': z.string().nullish(),
  snapshots: z.array(storedSnapshot).default([]),
})

export interface IcebergMetadata {
  uuid?: string
  /** Where the table was written. Every path in its files starts so, even after it has been moved. */
  location: string
  fields: IcebergField[]
  key: string[]
  /** Every top-level field that the table has had, by id, in its latest type. */
  everyField: Map<number, IcebergField>
  specs: Map<number, z.infer<typeof specFields>>
  nameMapping?: NameMapping
  /** Undefined before the first write. */
  snapshot?: z.infer<typeof storedSnapshot>
}

const largestMetadata = 256 * 2 ** 20

function parseMetadata(store: ObjectStore, bytes: Buffer): IcebergMetadata {
  const text = String(bytes[0] === 0x1f ? gunzipSync(bytes, { maxOutputLength: largestMetadata }) : bytes)
  // A snapshot's id has more digits than a number holds.
  const json = JSON.parse(text.replace(/("(?:current-)?snapshot-id"\s*:\s*)(-?\d+)/g, '$1"$2"'))
  const version = validated(z.object({ 'format-version': z.int() }), json)['format-version']
  if (version > 2) throw unsupported(store, `Iceberg format version ${version} is`, 'Versions 1 and 2 are.')
  const version1 = {
    schemas: [json.schema],
    'current-schema-id': json.schema?.['schema-id'] ?? 0,
    'partition-specs': [{ 'spec-id': 0, fields: json['partition-spec'] }],
  }
  const stored = validated(storedMetadata, version === 1 ? { ...version1, ...json } : json)

  const schema = stored.schemas.find((candidate) => candidate['schema-id'] === stored['current-schema-id'])
  if (!schema) throw new Error('it lacks its current schema')
  const current = stored['current-snapshot-id'] ?? '-1'
  const snapshot = stored.snapshots.find((candidate) => candidate['snapshot-id'] === current)
  if (!snapshot && current !== '-1') throw new Error('it lacks its current snapshot')
  const keyIds = schema['identifier-field-ids']
  const key = schema.fields.filter(({ id }) => keyIds.includes(id)).map(({ name }) => name)
  const mapping = stored.properties['schema.name-mapping.default']
  return {
    uuid: stored['table-uuid'],
    location: stored.location,
    fields: schema.fields,
    key: key.length === keyIds.length ? key : [],
    everyField: new Map(
      [...stored.schemas, schema].flatMap(({ fields }) => fields.map((field) => [field.id, field])),
    ),
    specs: new Map(stored['partition-specs'].map((spec) => [spec['spec-id'], spec.fields])),
    nameMapping: mapping ? validated(z.array(nameMapping), JSON.parse(mapping)) : undefined,
    snapshot,
  }
}

/** `v7.metadata.json` without a catalog, and `00007-<uuid>.metadata.json` with one. */
const numberedName = /^(?:v(\d+)|(\d+)-.+?)(?:\.gz)?\.metadata\.json(?:\.gz)?$/

/** Finds the current metadata file, which is the one with the highest number, and reads each once. */
export function currentMetadata(
  store: ObjectStore,
): () => Promise<IcebergMetadata & { object: StoredObject }> {
  const read = cachedParser(store, (bytes) => parseMetadata(store, bytes))
  return async () => {
    const { objects } = await store.children('metadata')
    const numbered = objects.flatMap((object) => {
      const [, plain, catalogued] = numberedName.exec(posix.basename(object.path)) ?? []
      return plain || catalogued ? { object, number: Number(plain ?? catalogued) } : []
    })
    const [highest, next] = numbered.sort((a, b) => b.number - a.number)
    if (!highest) {
      if (objects.length === 0) throw new TableNotFoundError(`There is no table at ${store.address}.`)
      throw unsupported(store, 'Iceberg metadata files without a version number in their names are')
    }
    if (next?.number === highest.number) {
      throw new SnapshotExpiredError(
        `Cannot read ${store.address}: two commits raced, and only the catalog knows whether ${highest.object.path} or ${next.object.path} won. Commit again, or remove the orphan file.`,
      )
    }

    // A table that was dropped without purging leaves higher numbers than its successor has.
    const newest = numbered.reduce((a, b) => (b.object.modifiedAt > a.object.modifiedAt ? b : a)).object
    const [metadata, other] = await Promise.all([read(highest.object), read(newest)])
    if (metadata.uuid && other.uuid && metadata.uuid !== other.uuid) {
      const remedy = `${highest.object.path} and ${newest.path} belong to different ones: remove the dropped table's files.`
      throw unsupported(store, 'two Iceberg tables in one folder are', remedy)
    }
    return { ...metadata, object: highest.object }
  }
}
