import type { ObjectStore } from '../../../clients/object-store.js'
import { SnapshotExpiredError, TableNotFoundError } from '../../../model/errors.js'
import { type HudiMetadata, hudiMetadata } from './metadata.js'
import { byCompletion } from './timeline.js'

const known = new WeakMap<ObjectStore, HudiMetadata>()

/** Hudi Streamer's last checkpoint, as in `topic,0:16,1:9`: each partition's next offset to read. */
export async function streamerCheckpoint(store: ObjectStore): Promise<string | undefined> {
  const metadata = known.get(store) ?? hudiMetadata(store)
  known.set(store, metadata)
  try {
    const { timeline } = await metadata.current()
    for (const write of byCompletion(timeline).reverse()) {
      const { extra } = await metadata.commit(write)
      const checkpoint = extra['streamer.checkpoint.key.v2'] || extra['deltastreamer.checkpoint.key']
      if (checkpoint) return checkpoint
    }
  } catch (error) {
    // No table yet, or one that changed under us: no progress is proved, and the caller asks again.
    if (!(error instanceof TableNotFoundError || error instanceof SnapshotExpiredError)) throw error
  }
  return undefined
}
