import { createRequire } from 'node:module'
import type * as Api from '@duckdb/node-api'

let api: typeof Api | undefined

/** Loaded on first use. An `import` would first search its many files for their exports, and take three times as long. */
export function duckdb(): typeof Api {
  api ??= createRequire(import.meta.url)('@duckdb/node-api') as typeof Api
  return api
}
