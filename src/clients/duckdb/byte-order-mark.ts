import { createRequire } from 'node:module'

/** DuckDB's client drops a U+FEFF from the start of each text that it reads, and has no setting for that. */
export function keepByteOrderMarks(): void {
  try {
    const accessors = createRequire(import.meta.url)('@duckdb/node-api/lib/vectors/dataAccessors.js')
    accessors.textDecoder = new TextDecoder('utf-8', { ignoreBOM: true })
  } catch {
    // A later release may move the file, which must not stop every read.
  }
}
