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

export function messageOf(error: unknown): string {
  // Node reports a refused connection to a name with several addresses as an AggregateError with no text.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0])
  return error instanceof Error ? error.message : String(error)
}
