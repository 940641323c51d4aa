import { createRequire } from 'node:module'
import type * as Api from '@duckdb/node-api'
import type * as Bindings from '@duckdb/node-bindings'

const require = createRequire(import.meta.url)

/** Loaded on first use. An `import` would first search its many files for their exports, and take three times as long. */
export const duckdb = (): typeof Api => require('@duckdb/node-api')

let bindings: typeof Bindings | undefined

/** The very copy that the API has loaded, which alone gives a vector's bytes. */
export function duckdbBindings(): typeof Bindings {
  bindings ??= createRequire(require.resolve('@duckdb/node-api'))('@duckdb/node-bindings') as typeof Bindings
  return bindings
}
