import type * as Bindings from '@duckdb/node-bindings'
import type { Form } from '../server.js'
import { duckdb, duckdbBindings } from './library.js'
import { blockSize, hashBytes, hashWords } from './lookup3.js'
import type { Workspace } from './workspace.js'

const viewOf = (bytes: ArrayBufferView) => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength)

/** A vector's bytes, and a bit for each row that is not NULL unless none is. */
interface Cells {
  data: ArrayBufferView
  valid: Uint8Array | null
  rows: number
}

const isValid = (valid: Cells['valid'], row: number) =>
  !valid || ((valid[row >> 3] as number) & (1 << (row & 7))) !== 0

// Each of these adds one term of `hashSql` in postgres/checksums.ts to every row's hash.

function addWords(hashes: Int32Array, { data, valid, rows }: Cells): void {
  const cells = viewOf(data)
  for (let row = 0, at = 0; row < rows; row++, at += 2) {
    const isThere = isValid(valid, row)
    if (isThere) {
      hashes[at] = (hashes[at] as number) ^ cells.getInt32(8 * row, true)
      hashes[at + 1] = (hashes[at + 1] as number) ^ cells.getInt32(8 * row + 4, true)
    }
    hashWords(hashes, at, 4, isThere ? 0 : 1)
  }
}

function addFloats(hashes: Int32Array, { data, valid, rows }: Cells): void {
  const cells = viewOf(data)
  for (let row = 0, at = 0; row < rows; row++, at += 2) {
    const isThere = isValid(valid, row)
    hashWords(hashes, at, 4, isThere ? 0 : 1)
    const value = isThere ? cells.getFloat64(8 * row, true) : 0
    // Postgres gives the seed back for either zero, and knows one NaN.
    if (Number.isNaN(value)) hashWords(hashes, at, 8, 0, 0x7ff80000)
    else if (value !== 0) hashBytes(hashes, at, cells, 8 * row, 8)
  }
}

// DuckDB holds a text in 16 bytes: its length, and then the text itself and zeros, or else four bytes and a pointer.
const textSize = 16
const longestInline = 12
const widestPadding = 8

function addTexts(hashes: Int32Array, { data, valid, rows }: Cells): void {
  const cells = viewOf(data)
  const long: number[] = []
  for (let row = 0, at = 0; row < rows; row++, at += 2) {
    const cell = row * textSize
    const length = cells.getUint32(cell, true)
    if (!isValid(valid, row)) {
      hashes[at] = (hashes[at] as number) ^ 1
      hashWords(hashes, at, 0, 0)
    } else if (length < blockSize) {
      hashWords(
        hashes,
        at,
        length,
        cells.getInt32(cell + 4, true),
        cells.getInt32(cell + 8, true),
        cells.getInt32(cell + 12, true),
      )
    } else if (length <= longestInline) hashBytes(hashes, at, cells, cell + 4, length)
    else long.push(cell)
  }
  if (long.length > 0) addLongTexts(hashes, cells, long)
}

/** Exact, as it never holds a whole address. */
function distance(cells: DataView, from: number, to: number): number {
  const high = cells.getInt32(to + 12, true) - cells.getInt32(from + 12, true)
  return cells.getUint32(to + 8, true) - cells.getUint32(from + 8, true) + 2 ** 32 * high
}

/**
 * Following a pointer takes a microsecond, which would be most of a comparison. Texts that DuckDB has just
 * made lie one after another, so each such run is fetched whole.
 */
function addLongTexts(hashes: Int32Array, cells: DataView, long: number[]): void {
  const { get_data_from_pointer: follow } = duckdbBindings()
  for (let first = 0, after = 0; first < long.length; first = after) {
    const head = long[first] as number
    let size = 0
    for (; after < long.length; after++) {
      const cell = long[after] as number
      const start = distance(cells, head, cell)
      if (start < size || start > size + widestPadding) break
      size = start + cells.getUint32(cell, true)
    }
    const run = viewOf(follow(cells.buffer as ArrayBuffer, cells.byteOffset + head + 8, size))
    for (let next = first; next < after; next++) {
      const cell = long[next] as number
      hashBytes(
        hashes,
        (2 * cell) / textSize,
        run,
        distance(cells, head, cell) | 0,
        cells.getInt32(cell, true),
      )
    }
  }
}

/** The hash of one row of words, floats and texts. */
export function hashOfValues(seed: bigint, values: (bigint | number | string)[]): bigint {
  const hash = BigInt64Array.of(seed)
  const halves = new Int32Array(hash.buffer)
  const row = { valid: null, rows: 1 }
  for (const value of values) {
    if (typeof value === 'bigint') addWords(halves, { ...row, data: BigInt64Array.of(value) })
    else if (typeof value === 'number') addFloats(halves, { ...row, data: Float64Array.of(value) })
    else hashBytes(halves, 0, viewOf(Buffer.from(value)), 0, Buffer.byteLength(value))
  }
  return hash[0] as bigint
}

/** SQL for the BIGINT that Postgres computes from the same terms. `seed` is SQL too, so hashes can be chained. */
export function rowHashSql(
  workspace: Workspace,
  seed: string,
  terms: { sql: string; form: Form }[],
  onRows?: (rows: number) => void,
): string {
  const { BIGINT, DOUBLE, DuckDBScalarFunction, VARCHAR } = duckdb()
  const bindings = duckdbBindings()
  const types = terms.map(({ form }) => (form === 'word' ? BIGINT : form === 'float' ? DOUBLE : VARCHAR))
  const name = workspace.name()
  const definition = DuckDBScalarFunction.create({
    name: name.slice(1, -1),
    parameterTypes: [BIGINT, ...types],
    returnType: BIGINT,
    specialHandling: true,
    mainFunction(_, { chunk, rowCount: rows }, output) {
      function cellsOf(column: number, size: number) {
        const vector = bindings.data_chunk_get_vector(chunk, column)
        const valid = bindings.vector_get_validity(vector, 8 * Math.ceil(rows / 64))
        return { data: bindings.vector_get_data(vector, size * rows), valid, rows }
      }
      const hashes = new Int32Array(new Uint8Array(cellsOf(0, 8).data).buffer)
      for (const [at, { form }] of terms.entries()) {
        if (types[at] === VARCHAR) addTexts(hashes, cellsOf(at + 1, textSize))
        else (form === 'word' ? addWords : addFloats)(hashes, cellsOf(at + 1, 8))
      }
      const { vector } = output as unknown as { vector: Bindings.Vector }
      bindings.copy_data_to_vector(vector, 0, hashes.buffer, 0, hashes.byteLength)
      onRows?.(rows)
    },
  })
  workspace.connection.registerScalarFunction(definition)
  // A dictionary's texts lie anywhere, and `repeat` lays copies in a row.
  const values = terms.map(({ sql }, at) =>
    types[at] === VARCHAR ? `repeat(${sql}, 1)` : `CAST(${sql} AS ${types[at]})`,
  )
  return `${name}(${[seed, ...values].join(', ')})`
}
