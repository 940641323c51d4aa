/**
 * A log file is a run of blocks. Each has, with big-endian integers: the magic, the length of the
 * rest (8 bytes), a format version (4), a type (4), a header, the content's length (8) and the
 * content, a footer, and the length of all before it (8).
 */
const magic = Buffer.from('#HUDI#')
const blockTypes = ['command', 'delete', 'corrupt', 'avro', 'HFile', 'parquet', 'cdc']
const headerKeys = [
  'instant',
  'target',
  'schema',
  'command',
  'compacted',
  'positions',
  'id',
  'partial',
] as const

export type BlockHeader = Partial<Record<(typeof headerKeys)[number], string>>

export interface LogBlock {
  type: string
  header: BlockHeader
  content: Buffer
}

/** Bytes that are no whole block, with as much of a header as they hold. */
export interface TornBlock {
  offset: number
  header: BlockHeader
  /** The file ends inside it, as while it is being written. */
  unfinished: boolean
}

/** Reads forwards, and throws where a length points outside the bytes. */
export function cursorOver(bytes: Buffer) {
  let at = 0
  function take(length: number): Buffer {
    if (length < 0 || length > bytes.length - at) throw new Error('a length in a log block runs past its end')
    at += length
    return bytes.subarray(at - length, at)
  }
  const int = () => take(4).readInt32BE()
  return { take, int, long: () => Number(take(8).readBigInt64BE()), sized: () => take(int()), read: () => at }
}

export function parseLogFile(bytes: Buffer): { blocks: LogBlock[]; torn: TornBlock[] } {
  const blocks: LogBlock[] = []
  const torn: TornBlock[] = []
  for (let offset = 0; offset < bytes.length; ) {
    const header: BlockHeader = {}
    const rest = bytes.subarray(offset)
    try {
      const { size, ...block } = parseBlock(rest, header)
      blocks.push(block)
      offset += size
    } catch {
      // A writer that failed leaves part of a block, and the next one appends after it.
      torn.push({ offset, header, unfinished: isUnfinished(rest) })
      const next = bytes.indexOf(magic, offset + 1)
      offset = next < 0 ? bytes.length : next
    }
  }
  return { blocks, torn }
}

function parseBlock(bytes: Buffer, header: BlockHeader): LogBlock & { size: number } {
  const cursor = cursorOver(bytes)
  const readEntries = (into: BlockHeader) => {
    for (let count = cursor.int(); count > 0; count--) {
      const [key, value] = [headerKeys[cursor.int()], cursor.sized()]
      if (key) into[key] = value.toString()
    }
  }
  const start = cursor.take(magic.length)
  const size = cursor.long() + cursor.read()
  const version = cursor.int()
  const type = cursor.int()
  readEntries(header)
  const content = cursor.take(cursor.long())
  readEntries({})
  const isWhole = cursor.read() === cursor.long() && cursor.read() === size
  if (!start.equals(magic) || version !== 1 || !isWhole) throw new Error('not a block')
  return { type: blockTypes[type] ?? `type ${type}`, header, content, size }
}

function isUnfinished(bytes: Buffer): boolean {
  const lengthEnd = magic.length + 8
  if (!magic.subarray(0, bytes.length).equals(bytes.subarray(0, magic.length))) return false
  return bytes.length < lengthEnd || bytes.readBigInt64BE(magic.length) > bytes.length - lengthEnd
}
