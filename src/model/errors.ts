import { quotableMessage } from './quoted-values.js'

/** A fault that the user can mend. Its message names the cause and the remedy, and needs no stack trace. */
export class CdcError extends Error {
  override name = 'CdcError'
}

export class TableNotFoundError extends CdcError {
  override name = 'TableNotFoundError'
}

/** A file of the snapshot was cleaned or rolled back while it was being read. A fresh snapshot mends it. */
export class SnapshotExpiredError extends CdcError {
  override name = 'SnapshotExpiredError'
}

/** Under `reports.redact`, it lacks the values that a database's or DuckDB's error quotes. */
export function messageOf(error: unknown): string {
  // Node reports a refused connection to a name with several addresses as an AggregateError with no text.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0])
  return error instanceof Error ? quotableMessage(error) : String(error)
}

/** The last resort, for an error that may be of any kind. Where it arose is of use only to who mends vitest-cdc. */
export function describeError(error: unknown): string {
  if (error instanceof CdcError || !(error instanceof Error)) return messageOf(error)
  const cause = error.cause === undefined ? '' : ` (${messageOf(error.cause)})`
  const frames = error.stack?.match(/^ +at .*/gm) ?? []
  const more = process.env.CDC_DEBUG ? frames : ['To see where this arose, run again with CDC_DEBUG=1.']
  return [(messageOf(error) || error.name) + cause, ...more].join('\n')
}
