// In a binary COPY, a field is its length and then its bytes, or -1 for NULL. Numbers are big-endian.

import { type Physical, scratchFile } from '../../formats/parquet/scratch-file.js'
import { hashBytes } from '../duckdb/lookup3.js'
import type { CopyBatch } from './copy-out.js'

/** From here on, a call that copies a text is quicker than a loop. */
const longText = 256

/** Partitions the rows by a hash of their first `fields`, so that equal keys go to the same part. */
export function sharedOut({ bytes, starts }: CopyBatch, fields: number, count: number): number[][] {
  if (count === 1) return [starts]
  const view = new DataView(bytes.buffer)
  const parts = Array.from({ length: count }, (): number[] => [])
  const hash = new Int32Array(2)
  for (const start of starts) {
    let end = start
    for (let field = 0; field < fields; field++) end += 4 + Math.max(view.getInt32(end), 0)
    hash[0] = hash[1] = 0
    hashBytes(hash, 0, view, start, end - start)
    parts[(hash[0] >>> 1) % count]?.push(start)
  }
  return parts
}

/** The sum of the rows' first fields, which are `int4`. */
export function sumOfFirst({ bytes, starts }: CopyBatch): number {
  return starts.reduce((sum, start) => sum + bytes.readInt32BE(start + 4), 0)
}

/** A column's values while they are gathered. */
interface Gathered {
  hasLength: boolean
  present: Uint8Array
  room: Buffer
  view: DataView
  /** The size of `room`, kept here as V8 is slow to read it. */
  capacity: number
  size: number
}

function withRoom(capacity: number): Pick<Gathered, 'room' | 'view' | 'capacity'> {
  const room = Buffer.allocUnsafeSlow(capacity)
  return { room, view: new DataView(room.buffer), capacity }
}

/** Large enough for DuckDB to read well. A comparison holds one for each part and connection. */
const group = { bytes: 2 ** 20, rows: 2 ** 16 }

/** Turns rows into the columns of a Parquet file. `inspect` sees each column's values before they are written. */
export function rowWriter(
  file: string,
  types: Physical[],
  inspect?: (column: number, values: DataView) => void,
) {
  const parquet = scratchFile(file, types)
  const columns = types.map(
    (type): Gathered => ({
      hasLength: type === 'text' || type === 'bytes',
      present: new Uint8Array(group.rows / 8),
      size: 0,
      ...withRoom(0),
    }),
  )
  let rows = 0

  function flush(): void {
    if (rows === 0) return
    const pages = columns.map(({ present, room, size }) => ({
      present: present.subarray(0, Math.ceil(rows / 8)),
      values: room.subarray(0, size),
    }))
    parquet.add(rows, pages)
    for (const [at, column] of columns.entries()) {
      inspect?.(at, new DataView(column.room.buffer, 0, column.size))
      column.present.fill(0)
      column.size = 0
    }
    rows = 0
  }

  return {
    add({ bytes, starts }: CopyBatch): void {
      for (let first = 0; first < starts.length; ) {
        const some = starts.slice(first, first + group.rows - rows)
        gather({ bytes, starts: some }, columns, rows)
        first += some.length
        rows += some.length
        if (rows === group.rows || columns.reduce((sum, { size }) => sum + size, 0) > group.bytes) flush()
      }
    },
    end(): void {
      flush()
      parquet.end()
    },
  }
}

/** `before` is how many rows the columns have. */
function gather({ bytes, starts }: CopyBatch, columns: Gathered[], before: number): void {
  const from = new DataView(bytes.buffer)
  for (let row = before; row < before + starts.length; row++) {
    let at = starts[row - before] as number
    for (let place = 0; place < columns.length; place++) {
      const length = from.getInt32(at)
      at += 4
      if (length < 0) continue
      const column = columns[place] as Gathered
      const { present, size } = column
      present[row >> 3] = (present[row >> 3] as number) | (1 << (row & 7))
      if (size + length + 8 > column.capacity) grow(column, size + length + 8)
      const to = column.view
      if (column.hasLength) {
        to.setInt32(size, length, true)
        if (length >= longText) bytes.copy(column.room, size + 4, at, at + length)
        else
          for (let done = 0; done < length; done += 4) to.setInt32(size + 4 + done, from.getInt32(at + done))
        column.size = size + 4 + length
      } else {
        to.setInt32(size, from.getInt32(at + length - 4), true)
        if (length === 8) to.setInt32(size + 4, from.getInt32(at), true)
        column.size = size + length
      }
      at += length
    }
  }
}

function grow(column: Gathered, needed: number): void {
  const { room, size } = column
  Object.assign(column, withRoom(Math.ceil(1.5 * needed)))
  room.copy(column.room, 0, 0, size)
}
