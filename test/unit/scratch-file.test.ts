import { expect, test } from 'vitest'
import { withWorkspace } from '../../src/clients/duckdb/workspace.js'
import { scratchFile } from '../../src/formats/parquet/scratch-file.js'

// Thrift writes a list's length in another way from 15 items on.
test.each([0, 1, 14, 15, 200])('DuckDB reads a scratch file of %i row groups and 16 columns', (groups) =>
  withWorkspace(async ({ connection, file }) => {
    const path = file()
    const parquet = scratchFile(path, Array(16).fill('int4'))
    for (let group = 0; group < groups; group++) {
      const page = { present: Uint8Array.of(0b01), values: new Uint8Array(Int32Array.of(group).buffer) }
      parquet.add(2, Array(16).fill(page))
    }
    parquet.end()
    const rows = (await connection.runAndReadAll(`SELECT c15 FROM read_parquet('${path}')`)).getRows()
    expect(rows.flat()).toEqual(Array.from({ length: groups }, (_, group) => [group, null]).flat())
  }),
)
