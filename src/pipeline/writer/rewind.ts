// Sends a writer back to the start of its topics.
import { rm } from 'node:fs/promises'
import { rewindGroup } from '../../clients/kafka-groups.js'
import { emptyBucket } from '../../clients/s3.js'
import { CdcError } from '../../model/errors.js'
import { streamerCheckpoint } from '../../stores/lake/hudi/checkpoint.js'
import { withSnapshot } from '../../stores/store.js'
import type { Ends } from '../pipeline.js'
import type { Limits } from '../stage.js'
import { awaitStage } from '../wait.js'
import type { Stores } from './probes.js'
import type { Writer } from './stage.js'

export interface WriterProcess {
  /** Stops it until `resume`, after which it has these further arguments. */
  halt(args: string[]): Promise<void>
  resume(): Promise<void>
  /** For Hudi Streamer: the table in whose commits it keeps its position. */
  streamerTable?: string
}

export function rewinder(
  { endpoints: { kafka, s3 = {} }, target }: Ends,
  { name, progress, launch }: Pick<Writer, 'name' | 'progress' | 'launch'>,
  { halt, resume, streamerTable }: WriterProcess,
  stores: Stores,
): (limits: Limits) => Promise<void> {
  let replays = 0

  /** The last commit's position passes the barrier until there is a newer one. */
  async function rewindStreamer(table: string, limits: Limits): Promise<void> {
    const version = () => withSnapshot(target.table(table), async (snapshot) => snapshot.version)
    const position = await streamerCheckpoint(stores(table))
    if (!position) return
    // The Streamer obeys each spelling of --checkpoint once.
    await halt(['--checkpoint', position.replace(/:\d+/g, `:${'0'.repeat(++replays)}`)])
    const before = await version()
    await resume()
    await launch?.()
    const look = async () => ({ passed: (await version()) !== before, detail: 'has yet to commit again' })
    if ((await awaitStage(name, { look }, limits)).passed) return
    throw new CdcError(`${name} was rewound, and has committed nothing since. Read its log.`)
  }

  async function removeFolder(address: string): Promise<void> {
    const [, bucket, prefix] = /^s3a?:\/\/([^/]+)\/(.*?)\/*$/.exec(address) ?? []
    await (bucket ? emptyBucket(s3, bucket, `${prefix}/`) : rm(address, { recursive: true, force: true }))
  }

  return async (limits) => {
    if (streamerTable) return rewindStreamer(streamerTable, limits)
    if (!progress && launch) return launch()
    if (!progress || !kafka || typeof progress === 'function' || 'streamerCheckpoint' in progress) {
      throw new CdcError(
        `Cannot rewind ${name}. Give it a \`progress\` with sparkCheckpoint or consumerGroup.`,
      )
    }
    await halt([])
    if ('consumerGroup' in progress) await rewindGroup(kafka, progress.consumerGroup)
    else await removeFolder(progress.sparkCheckpoint)
    await resume()
  }
}
