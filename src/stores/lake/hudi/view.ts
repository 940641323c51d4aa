import type { ObjectStore, StoredObject } from '../../../clients/object-store.js'
import type { TableSchema } from '../../../model/schema.js'
import type { FileSlice } from './file-slices.js'
import type { Commit } from './metadata.js'
import type { HudiProperties } from './properties.js'
import type { Timeline } from './timeline.js'

/** A table as one snapshot found it. */
export interface HudiView {
  store: ObjectStore
  properties: HudiProperties
  timeline: Timeline
  /** The metadata of the timeline's writes, by time, oldest first. */
  commits: Map<string, Commit>
  schema: TableSchema
  slices: FileSlice[]
  /** Throws when the file was not listed. */
  objectAt(path: string): StoredObject
}
