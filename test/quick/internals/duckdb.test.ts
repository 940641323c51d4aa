import { expect, test } from 'vitest'
import { duckdb } from '../../../src/clients/duckdb/library.js'
import { withWorkspace } from '../../../src/clients/duckdb/workspace.js'
import { duckdbBindings, handleOf } from '../../../src/clients/internals/duckdb.js'

test('a text keeps its byte-order mark', () =>
  withWorkspace(async ({ connection }) => {
    const result = await connection.runAndReadAll(`SELECT chr(65279) || 'a', chr(65279) || repeat('a', 20)`)
    expect(result.getRows()).toEqual([['\ufeffa', `\ufeff${'a'.repeat(20)}`]])
  }))

test("a scalar function reads its vectors' bytes, follows a long text's pointer, and writes bytes back", () =>
  withWorkspace(async ({ connection }) => {
    const { BIGINT, DuckDBScalarFunction, VARCHAR } = duckdb()
    const bindings = duckdbBindings()
    let text = ''
    const definition = DuckDBScalarFunction.create({
      name: 'byte_length',
      parameterTypes: [VARCHAR],
      returnType: BIGINT,
      mainFunction(_, { chunk }, output) {
        const cell = bindings.vector_get_data(bindings.data_chunk_get_vector(chunk, 0), 16)
        const length = Buffer.from(cell).readUInt32LE()
        text = Buffer.from(
          bindings.get_data_from_pointer(cell.buffer, cell.byteOffset + 8, length),
        ).toString()
        bindings.copy_data_to_vector(handleOf(output), 0, BigInt64Array.of(BigInt(length)).buffer, 0, 8)
      },
    })
    connection.registerScalarFunction(definition)
    const result = await connection.runAndReadAll(`SELECT byte_length('more than twelve bytes')`)
    expect([text, result.getRows()]).toEqual(['more than twelve bytes', [[22n]]])
  }))
