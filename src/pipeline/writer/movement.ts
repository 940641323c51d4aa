// Whether a writer is busy with work that comes before a waiting table's, or is stuck.

import pLimit from 'p-limit'
import type { Offsets } from '../../clients/kafka.js'
import type { ObjectStore } from '../../clients/object-store.js'
import type { TableId } from '../../model/table-id.js'
import { sum, type TopicEnd } from '../kafka/topics.js'
import { newLows } from '../wait.js'
import { type BatchRuns, lagOf, type WriterProbe } from './probes.js'

/** A writer's topics at one moment, by name. */
type WriterActivity = Map<string, TopicState>

interface TopicState {
  endOffsets: Offsets
  positions: Offsets[]
  /** When a data file of its table was last written. Read only while the writer is behind. */
  writtenAt?: number
}

/** The batch under way and the next one may each write a table without moving the checkpoint. */
const writesPerTable = 2n
/** A table with a long backlog may be written in many parts. */
const recordsPerWrite = 1000n
/** A batch writer's run that shows nothing for this long is taken to hang. */
const longestSilentRun = 600_000

export async function writerActivity(
  probe: WriterProbe | undefined,
  ends: TopicEnd[],
  targetOf: (table: TableId) => ObjectStore | undefined,
): Promise<WriterActivity> {
  const inTurn = pLimit(4)
  const states = ends.map(async (end): Promise<[string, TopicState]> => {
    const { table, topic, endOffsets } = end
    const positions = (await probe?.positions?.(end)) ?? []
    const isBehind = lagOf(positions, endOffsets) > 0n
    const writtenAt = isBehind ? await inTurn(() => lastWrite(targetOf(table))) : undefined
    return [topic, { endOffsets, positions, writtenAt }]
  })
  return new Map(await Promise.all(states))
}

/** An empty commit writes only to a format's own folder, such as `.hoodie`, `_delta_log` or `metadata`. */
async function lastWrite(target: ObjectStore | undefined): Promise<number> {
  // A target that is not a folder shows nothing, and the writer's offsets still do.
  const files = (await target?.list('').catch(() => [])) ?? []
  const data = files.filter(({ path }) => !/^([._][^/=]*|metadata)\//.test(path))
  return data.reduce((latest, { modifiedAt }) => Math.max(latest, modifiedAt), 0)
}

/**
 * For one wait. The backlog is what the writer's topics held at the first reading, so later traffic is no
 * progress. Between two commits of that backlog, a few writes to each table count, and a batch writer's run.
 */
export function writerMovement(
  readActivity: () => Promise<WriterActivity>,
  runs?: () => BatchRuns,
): () => Promise<boolean> {
  const isNewLow = newLows()
  const writes = new Map<string, bigint>()
  let backlog: WriterActivity | undefined
  let before: WriterActivity | undefined
  let lastMove = { at: Date.now(), runs: runs?.().ended ?? 0 }

  function hasWorked(now: WriterActivity): boolean {
    backlog ??= now
    const lag = (topic: string) =>
      lagOf(now.get(topic)?.positions ?? [], backlog?.get(topic)?.endOffsets ?? {})
    if (isNewLow(sum([...backlog.keys()].map(lag)))) {
      writes.clear()
      return true
    }
    const written = [...now].filter(([topic, { writtenAt = 0 }]) => {
      const isWritten = writtenAt > (before?.get(topic)?.writtenAt ?? writtenAt)
      return isWritten && (writes.get(topic) ?? 0n) < writesPerTable + lag(topic) / recordsPerWrite
    })
    for (const [topic] of written) writes.set(topic, (writes.get(topic) ?? 0n) + 1n)
    return written.length > 0
  }

  return async () => {
    const now = await readActivity()
    const hasMoved = hasWorked(now)
    before = now
    const { ended = 0, isRunning = false } = runs?.() ?? {}
    if (hasMoved) lastMove = { at: Date.now(), runs: ended }
    // The run under way may have begun too early for these records. If the next also leaves them, so will all.
    return hasMoved || (isRunning && ended < lastMove.runs + 2 && Date.now() < lastMove.at + longestSilentRun)
  }
}
