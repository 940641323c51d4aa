import type { ObjectStore, StoredObject } from '../../../clients/object-store.js'
import { cachedParser, fileDamaged, fileGone } from '../../../formats/files.js'
import { remoteLake } from '../../remote.js'
import type { Snapshot } from '../../store.js'
import { unsupported } from '../format.js'
import { parseManifest, parseManifestList } from './manifests.js'
import { currentMetadata, type IcebergMetadata } from './metadata.js'
import { scanIceberg, type TableFile } from './scan.js'

/** Hadoop, S3 clients and Python spell one place as `s3a://b/t`, `s3://b/t`, `file:/t` or `/t`. */
const withoutScheme = (uri: string) => uri.replace(/^(?:[a-z][a-z0-9+.-]*:)?\/*/i, '')

export function icebergSnapshots(store: ObjectStore): () => Promise<Snapshot> {
  const readMetadata = currentMetadata(store)
  const readManifestList = cachedParser(store, parseManifestList)
  const readManifest = cachedParser(store, parseManifest)
  const damaged = ({ path }: StoredObject, reason: string) => fileDamaged(`${store.address}/${path}`, reason)

  async function liveFiles({ snapshot, location, specs }: IcebergMetadata): Promise<TableFile[]> {
    if (!snapshot) return []
    if (!snapshot['manifest-list']) throw unsupported(store, 'an Iceberg snapshot without a manifest list is')
    const objectAt = await listFiles(store, location)
    const list = objectAt(snapshot['manifest-list'])
    const manifests = await readManifestList(list)
    // An Avro file that ends after a block looks whole.
    if (manifests.length === 0 && Number(snapshot.summary?.['total-data-files']) > 0) {
      throw damaged(list, 'it lists no manifest, and its snapshot has data files')
    }

    const files = manifests.map(async (manifest) => {
      const object = objectAt(manifest.manifest_path)
      if (object.size < manifest.manifest_length) {
        throw damaged(object, `it has ${object.size} bytes, and its commit wrote ${manifest.manifest_length}`)
      }
      const specId = manifest.partition_spec_id
      const spec = specs.get(specId)
      if (!spec) throw damaged(list, `it names the unknown partition spec ${specId}`)
      return (await readManifest(object)).map(({ sequence = manifest.sequence_number, ...entry }) => {
        if (entry.encrypted) throw unsupported(store, `the encrypted file ${entry.uri} is`)
        if (entry.format !== 'PARQUET')
          throw unsupported(store, `the ${entry.format} file ${entry.uri} is`, 'Parquet is.')
        return { ...entry, sequence, specId, spec, object: objectAt(entry.uri) }
      })
    })
    return (await Promise.all(files)).flat()
  }

  return async () => {
    // The metadata comes first, so that every file it has committed is there to be listed.
    const metadata = await readMetadata()
    const view = { store, metadata, files: await liveFiles(metadata) }
    const spec =
      [...metadata.specs.values()].at(-1)?.filter(({ transform }) => transform === 'identity') ?? []
    return {
      partitionedBy: metadata.fields
        .filter(({ id }) => spec.some((field) => field['source-id'] === id))
        .map(({ name }) => name),
      schema: { columns: metadata.fields.map(({ id, parts, ...column }) => column), key: metadata.key },
      version: metadata.snapshot?.['snapshot-id'] ?? 'empty',
      committedAt: metadata.snapshot?.['timestamp-ms'],
      representation: 'typed',
      scan: (workspace, request) => scanIceberg(workspace, view, request),
      remote: async () => remoteLake(store, 'iceberg', [metadata.object.path]),
      close: async () => {},
    }
  }
}

async function listFiles(store: ObjectStore, location: string): Promise<(uri: string) => StoredObject> {
  const objects = new Map((await store.list('')).map((object) => [object.path, object]))
  const root = withoutScheme(`${location}/`).replace(/\/+$/, '/')
  return (uri) => {
    const place = withoutScheme(uri)
    if (!place.startsWith(root))
      throw unsupported(store, `the file ${uri}, outside the table's folder ${location}, is`)
    const path = place.slice(root.length)
    const object = objects.get(path) ?? objects.get(path.replace(/^\/+/, ''))
    if (!object) throw fileGone(store, path)
    return object
  }
}
