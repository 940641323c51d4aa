import type { ObjectStore, StoredObject } from '../../clients/object-store.js'
import { CdcError } from '../../model/errors.js'
import type { Snapshot } from '../store.js'
import { mayHoldRows } from './names.js'

/** What lies directly in a table's folder. */
export interface Listing {
  objects: StoredObject[]
  folders: string[]
}

export const dataFilesIn = ({ objects, folders }: Listing) =>
  objects.filter((object) => mayHoldRows(object, (path) => folders.includes(path)))

export interface LakeFormat {
  recognises(listing: Listing, store: ObjectStore): boolean | Promise<boolean>
  /** The function may keep what it has read for later snapshots. */
  open(store: ObjectStore): () => Promise<Snapshot>
}

export function unsupported(store: ObjectStore, what: string, remedy = ''): CdcError {
  return new CdcError(`Cannot read ${store.address}: ${what} not supported. ${remedy}`.trim())
}
