import { interceptSocket, socketOf } from '../../clients/internals/pg.js'
import type { Connection } from './connections.js'

/** A message is a byte for its kind, and four for its length with those four. */
const headerSize = 5
const copyData = 'd'.charCodeAt(0)
/** What comes before the first row of a binary COPY. */
const signatureSize = 19
/** The trailer, which stands in place of a row's number of fields. */
const noMoreRows = -1
/** Spare bytes at the buffer's end, as fields are copied four bytes at a time. */
const slack = 4
/** Small enough that the rows are still in the processor's cache when they are handed on. */
const batchSize = 2 ** 18

type Listener = (chunk: Buffer) => void

/** Rows in Postgres's binary format. The buffer is reused once the listener returns. */
export interface CopyBatch {
  bytes: Buffer
  /** Where each row's first field starts. */
  starts: number[]
}

/**
 * Gathers a server's messages, however they are cut into chunks, into batches of about `size` bytes.
 * pg-copy-streams makes a buffer for each row, which takes half as much CPU time as the server's whole query.
 */
export function rowBatcher(size: number, onRows: (batch: CopyBatch) => void, onOther: Listener) {
  let bytes = Buffer.allocUnsafeSlow(size + slack)
  let starts: number[] = []
  let [next, filled] = [0, 0]
  let skipped = signatureSize

  function flush(): void {
    const rows = starts
    starts = []
    if (rows.length > 0) onRows({ bytes, starts: rows })
  }

  function makeRoom(more: number): void {
    flush()
    const needed = filled - next + more + slack
    // A long row gets all its room at once, as doubling would leave as much again to be collected.
    const whole = filled - next >= headerSize ? 1 + bytes.readInt32BE(next + 1) : 0
    const roomy =
      needed > bytes.length ? Buffer.allocUnsafeSlow(Math.max(2 * needed, whole + 2 * size)) : bytes
    filled = bytes.copy(roomy, 0, next, filled)
    next = 0
    bytes = roomy
  }

  function push(chunk: Buffer): void {
    if (filled + chunk.length + slack > bytes.length) makeRoom(chunk.length)
    filled += chunk.copy(bytes, filled)
    const view = new DataView(bytes.buffer)
    while (filled - next >= headerSize) {
      const end = next + 1 + view.getInt32(next + 1)
      if (end > filled) return
      if (bytes[next] === copyData) {
        const row = next + headerSize + skipped
        skipped = 0
        if (view.getInt16(row) !== noMoreRows) starts.push(row + 2)
      } else onOther(Buffer.from(bytes.subarray(next, end)))
      next = end
    }
  }
  /** `rest` is the start of a message whose end has yet to come. */
  return { push, flush, rest: () => bytes.subarray(next, filled) }
}

/** Runs the query as a binary COPY. The driver gets every message but the rows, so it ends the query as usual. */
export async function copyOut(
  { driver, queryIntercepted }: Connection,
  select: string,
  onRows: (batch: CopyBatch) => void,
): Promise<void> {
  let failure: unknown
  let toDriver: Listener
  const { push, flush, rest } = rowBatcher(batchSize, onRows, (message) => toDriver(message))

  function intercept() {
    const { forward, restore } = interceptSocket(driver, (chunk) => {
      try {
        push(chunk)
      } catch (error) {
        failure ??= error
        // Otherwise the server would send the rest of the table.
        socketOf(driver).destroy()
      }
    })
    toDriver = forward
    return () => {
      restore()
      if (!failure) forward(rest())
    }
  }
  await queryIntercepted(`COPY (${select}) TO STDOUT (FORMAT binary)`, intercept).catch((error: unknown) => {
    failure ??= error
  })
  if (failure) throw failure
  flush()
}
