// Writes uncompressed, plainly encoded Parquet, which DuckDB reads ten times as fast as CSV. A library would want
// an object for each value, and the caller has their bytes. parquet.thrift says what each field of a struct is.
import { appendFileSync } from 'node:fs'
import { type Struct, struct, thrift, varint } from './thrift.js'

/** Parquet's physical type for each kind of column. */
const physicalTypes = { int4: 1, int8: 2, float4: 4, float8: 5, text: 6, bytes: 6 }
export type Physical = keyof typeof physicalTypes

/** One column of some rows. */
export interface Page {
  /** A bit for each row, set unless it is NULL. */
  present: Uint8Array
  /** Little-endian, without the NULLs. A text follows its length. */
  values: Uint8Array
}

const magic = Buffer.from('PAR1')
const [plain, bitPacked, optional, utf8] = [0, 3, 1, 0]

function lengthOf(bytes: number): Uint8Array {
  return new Uint8Array(Uint32Array.of(bytes).buffer)
}

/** The header, and then the body. */
function dataPage(rows: number, { present, values }: Page): Uint8Array[] {
  const run = Buffer.from(varint(2 * present.length + 1))
  const size = 4 + run.length + present.length + values.length
  const header = struct(0, size, size, undefined, struct(rows, plain, bitPacked, bitPacked))
  return [Buffer.from(thrift(header)), lengthOf(run.length + present.length), run, present, values]
}

/** A file whose columns are `c0`, `c1` and so on. Each `add` makes a row group. */
export function scratchFile(file: string, columns: Physical[]) {
  const types = columns.map((column) => physicalTypes[column])
  const groups: Struct[] = []
  let allRows = 0
  let size = 0
  function append(pieces: Uint8Array[]): void {
    const length = pieces.reduce((sum, piece) => sum + piece.length, 0)
    // One write is quicker, but joining the pieces would copy a very long value.
    for (const bytes of length > 2 ** 23 ? pieces : [Buffer.concat(pieces)]) appendFileSync(file, bytes)
    size += length
  }
  append([magic])

  return {
    add(rows: number, pages: Page[]): void {
      const chunks = pages.map((page) => dataPage(rows, page))
      let end = BigInt(size)
      const described = chunks.map((pieces, at) => {
        const [start, bytes] = [end, BigInt(pieces.reduce((sum, { length }) => sum + length, 0))]
        end += bytes
        const facts = struct(types[at], [plain], [`c${at}`], 0, BigInt(rows), bytes, bytes, undefined, start)
        return struct(undefined, start, facts)
      })
      groups.push(struct(described, end - BigInt(size), BigInt(rows)))
      allRows += rows
      append(chunks.flat())
    },
    end(): void {
      const root = struct(undefined, undefined, undefined, 'row', types.length)
      const leaves = columns.map((column, at) =>
        struct(types[at], undefined, optional, `c${at}`, undefined, column === 'text' ? utf8 : undefined),
      )
      const facts = struct(1, [root, ...leaves], BigInt(allRows), groups)
      const footer = Buffer.from(thrift(facts))
      append([footer, lengthOf(footer.length), magic])
    },
  }
}
