import { closeSync, openSync, writeFileSync } from 'node:fs'
import type { Client } from 'pg'
import type { Connection } from './connections.js'

/** A message is a byte for its kind, and four for its length with those four. */
const headerSize = 5
const copyData = 'd'.charCodeAt(0)
const lineEnd = '\n'.charCodeAt(0)

type Listener = (chunk: Buffer) => void

/**
 * Takes the rows out of a server's messages, however those are cut into chunks. It moves them together
 * within the chunk, as a buffer for each row, which pg-copy-streams makes, costs half of what the server spends.
 */
export function rowSplitter(onRows: Listener, onOther: Listener) {
  const seen = { longestRow: 0, hasLineEnds: false }
  let hasQuotes = false
  let cutHeader: Buffer | undefined
  let isRow = false
  let left = 0

  function split(given: Buffer): void {
    const chunk = cutHeader ? Buffer.concat([cutHeader, given]) : given
    const others: Buffer[] = []
    let kept = 0
    cutHeader = undefined
    hasQuotes ||= chunk.includes('"')
    for (let at = 0; at < chunk.length; ) {
      if (left === 0) {
        if (chunk.length - at < headerSize) {
          cutHeader = Buffer.from(chunk.subarray(at))
          break
        }
        isRow = chunk[at] === copyData
        left = chunk.readUInt32BE(at + 1) + 1
        if (isRow) {
          at += headerSize
          left -= headerSize
          seen.longestRow = Math.max(seen.longestRow, left)
        }
      }
      const end = Math.min(at + left, chunk.length)
      if (isRow) {
        if (hasQuotes && !seen.hasLineEnds) {
          const first = chunk.indexOf(lineEnd, at)
          seen.hasLineEnds = first >= 0 && first < at + left - 1
        }
        chunk.copyWithin(kept, at, end)
        kept += end - at
      } else others.push(Buffer.from(chunk.subarray(at, end)))
      left -= end - at
      at = end
    }
    if (kept > 0) onRows(chunk.subarray(0, kept))
    for (const other of others) onOther(other)
  }
  return { split, seen }
}

/** Writes the query's rows to the file as CSV. The driver hears all but the rows, and so ends the query as any other. */
export async function copyToFile({ driver }: Connection, select: string, file: string) {
  const socket = (driver as unknown as Client).connection.stream
  const listeners = socket.listeners('data') as Listener[]
  const descriptor = openSync(file, 'w')
  let failure: unknown
  function write(rows: Buffer): void {
    try {
      writeFileSync(descriptor, rows)
    } catch (error) {
      failure ??= error
      // The server would send the rest of the table.
      socket.destroy()
    }
  }
  const { split, seen } = rowSplitter(write, (chunk) => {
    for (const listener of listeners) listener(chunk)
  })

  socket.on('data', split)
  for (const listener of listeners) socket.off('data', listener)
  try {
    const { rowCount } = await driver.query(`COPY (${select}) TO STDOUT (FORMAT csv)`)
    if (failure) throw failure
    return { rows: Number(rowCount), ...seen }
  } catch (error) {
    throw failure ?? error
  } finally {
    for (const listener of listeners) socket.on('data', listener)
    socket.off('data', split)
    closeSync(descriptor)
  }
}
