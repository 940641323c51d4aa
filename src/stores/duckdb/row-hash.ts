import type * as Bindings from '@duckdb/node-bindings'
import type { Form } from '../server.js'
import { duckdb, duckdbBindings } from './library.js'
import { hashBytes } from './lookup3.js'
import type { Workspace } from './workspace.js'

const viewOf = (bytes: ArrayBufferView) => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength)
const flags = viewOf(Int32Array.of(0, 1))
const notANumber = viewOf(Int32Array.of(0, 0x7ff80000))

// Each step is one term of `hashSql` in postgres/checksums.ts.

function addWord(hashes: Int32Array, at: number, bytes: DataView | undefined, start: number): void {
  if (bytes) {
    hashes[at] = (hashes[at] as number) ^ bytes.getInt32(start, true)
    hashes[at + 1] = (hashes[at + 1] as number) ^ bytes.getInt32(start + 4, true)
  }
  hashBytes(hashes, at, flags, bytes ? 0 : 4, 4)
}

function addFloat(hashes: Int32Array, at: number, bytes: DataView | undefined, start: number): void {
  hashBytes(hashes, at, flags, bytes ? 0 : 4, 4)
  const value = bytes?.getFloat64(start, true)
  // Postgres gives the seed back for either zero, and knows one NaN.
  if (Number.isNaN(value)) hashBytes(hashes, at, notANumber, 0, 8)
  else if (bytes && value !== 0) hashBytes(hashes, at, bytes, start, 8)
}

function addNullText(hashes: Int32Array, at: number): void {
  hashes[at] = (hashes[at] as number) ^ 1
  hashBytes(hashes, at, flags, 0, 0)
}

/** The hash of one row of words, floats and texts. */
export function hashOfValues(seed: bigint, values: (bigint | number | string)[]): bigint {
  const hash = BigInt64Array.of(seed)
  const halves = new Int32Array(hash.buffer)
  for (const value of values) {
    if (typeof value === 'bigint') addWord(halves, 0, viewOf(BigInt64Array.of(value)), 0)
    else if (typeof value === 'number') addFloat(halves, 0, viewOf(Float64Array.of(value)), 0)
    else hashBytes(halves, 0, viewOf(Buffer.from(value)), 0, Buffer.byteLength(value))
  }
  return hash[0] as bigint
}

/** A vector's bytes, and a bit for each row that is not NULL unless none is. */
interface Cells {
  data: Uint8Array
  valid: Uint8Array | null
  rows: number
}

const isValid = (valid: Cells['valid'], row: number) =>
  !valid || ((valid[row >> 3] as number) & (1 << (row & 7))) !== 0

// DuckDB holds a text in 16 bytes: its length, and then the text itself or else four bytes and a pointer.
const textSize = 16
const longestInline = 12
const widestPadding = 8

/**
 * Following a pointer takes a microsecond, which would be most of a comparison. Texts that DuckDB has just
 * made lie one after another, so each such run is fetched whole.
 */
function addTexts(bindings: typeof Bindings, hashes: Int32Array, { data, valid, rows }: Cells): void {
  const cells = viewOf(data)
  const lengthAt = (row: number) => (isValid(valid, row) ? cells.getUint32(row * textSize, true) : 0)
  // Exact, as the distance between two addresses is all that counts.
  const distance = (from: number, to: number) =>
    cells.getUint32(to * textSize + 8, true) -
    cells.getUint32(from * textSize + 8, true) +
    2 ** 32 * (cells.getUint32(to * textSize + 12, true) - cells.getUint32(from * textSize + 12, true))

  for (let first = 0, after = 0; first < rows; first = after) {
    let size = lengthAt(first) > longestInline ? lengthAt(first) : 0
    for (after = first + 1; size > 0 && after < rows; after++) {
      if (lengthAt(after) <= longestInline) continue
      const start = distance(first, after)
      if (start < size || start > size + widestPadding) break
      size = start + lengthAt(after)
    }
    const pointer = data.byteOffset + first * textSize + 8
    const run =
      size > 0 ? viewOf(bindings.get_data_from_pointer(data.buffer as ArrayBuffer, pointer, size)) : cells
    for (let row = first; row < after; row++) {
      const length = lengthAt(row)
      if (!isValid(valid, row)) addNullText(hashes, 2 * row)
      else if (length > longestInline) hashBytes(hashes, 2 * row, run, distance(first, row), length)
      else hashBytes(hashes, 2 * row, cells, row * textSize + 4, length)
    }
  }
}

function addNumbers(hashes: Int32Array, { data, valid, rows }: Cells, form: Form): void {
  const cells = viewOf(data)
  for (let row = 0; row < rows; row++) {
    const bytes = isValid(valid, row) ? cells : undefined
    if (form === 'word') addWord(hashes, 2 * row, bytes, 8 * row)
    else addFloat(hashes, 2 * row, bytes, 8 * row)
  }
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
      function cellsOf(column: number, size: number): Cells {
        const vector = bindings.data_chunk_get_vector(chunk, column)
        const valid = bindings.vector_get_validity(vector, 8 * Math.ceil(rows / 64))
        return { data: bindings.vector_get_data(vector, size * rows), valid, rows }
      }
      const hashes = new Int32Array(new Uint8Array(cellsOf(0, 8).data).buffer)
      for (const [at, { form }] of terms.entries()) {
        if (types[at] === VARCHAR) addTexts(bindings, hashes, cellsOf(at + 1, textSize))
        else addNumbers(hashes, cellsOf(at + 1, 8), form)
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
