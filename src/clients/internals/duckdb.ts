// What we need of DuckDB's client and it does not document. test/quick/internals/duckdb.test.ts holds it to this.
import { createRequire } from 'node:module'
import type { DuckDBVector } from '@duckdb/node-api'
import type * as Bindings from '@duckdb/node-bindings'

const require = createRequire(import.meta.url)

/** The client drops a U+FEFF from the start of each text that it reads, and has no setting for that. */
export function keepByteOrderMarks(): void {
  const accessors = require('@duckdb/node-api/lib/vectors/dataAccessors.js')
  accessors.textDecoder = new TextDecoder('utf-8', { ignoreBOM: true })
}

let bindings: typeof Bindings | undefined

/** The copy of the C bindings that the client loaded. Only they give a vector's bytes without an object for each value. */
export function duckdbBindings(): typeof Bindings {
  bindings ??= createRequire(require.resolve('@duckdb/node-api'))('@duckdb/node-bindings') as typeof Bindings
  return bindings
}

/** The handle by which the bindings know the vector. */
export const handleOf = (vector: DuckDBVector) => (vector as unknown as { vector: Bindings.Vector }).vector
