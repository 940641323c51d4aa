import { fetchFile, parseFile } from '../../../formats/files.js'
import type { HudiFile } from './file-slices.js'
import { type LogBlock, parseLogFile, type TornBlock } from './log-blocks.js'
import type { HudiView } from './view.js'

export type CommittedBlock = LogBlock & { address: string }

/** The blocks of one file slice that change its rows, in order. */
export async function committedBlocks(view: HudiView, logs: HudiFile[]): Promise<CommittedBlock[]> {
  let blocks: CommittedBlock[] = []
  for (const { path } of logs) {
    const local = await fetchFile(view.store, view.objectAt(path))
    for (const block of await parseFile(local, (bytes) => wholeBlocks(view, path, bytes))) {
      if (block.type === 'command')
        blocks = blocks.filter(({ header }) => header.instant !== block.header.target)
      else blocks.push({ ...block, address: local.address })
    }
  }
  // A log compaction repeats blocks that stay in this slice. So the originals are read, and its own are skipped.
  const summaries = new Set(
    blocks.filter(({ header }) => header.compacted).map(({ header }) => header.instant),
  )
  return blocks.filter(
    ({ type, header: { instant = '' } }) =>
      type !== 'cdc' && view.timeline.isCommitted(instant) && !summaries.has(instant),
  )
}

function wholeBlocks({ timeline, commits }: HudiView, path: string, bytes: Buffer): LogBlock[] {
  const committedSize = Math.max(0, ...[...commits.values()].map(({ files }) => files.get(path) ?? 0))
  if (bytes.length < committedSize) {
    throw new Error(`it has ${bytes.length} bytes, and its commit wrote ${committedSize}`)
  }

  function neverCommitted({ offset, unfinished, header: { instant } }: TornBlock): boolean {
    if (!instant || !/^\d+$/.test(instant)) return unfinished && offset >= committedSize
    // A failed task of a write that went on to commit leaves a file that the commit does not name.
    return !timeline.isCommitted(instant) || commits.get(instant)?.files.has(path) === false
  }

  const { blocks, torn } = parseLogFile(bytes)
  const damaged = torn.find((block) => !neverCommitted(block))
  if (damaged) throw new Error(`the log block at byte ${damaged.offset} is not whole`)
  if (blocks.some(({ header }) => !/^\d+$/.test(header.instant ?? '')))
    throw new Error('a log block names no instant')
  return blocks
}
