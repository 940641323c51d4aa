import type { Row, Value } from './values.js'

/**
 * `lagging`: the pipeline had not caught up by the deadline. `error`: the check could not look.
 * Only the monitor gives `warn` and `skipped`.
 */
export type Status = 'ok' | 'fail' | 'lagging' | 'error' | 'warn' | 'skipped'

export type FindingKind =
  | 'missing'
  | 'extra'
  | 'changed'
  | 'duplicate'
  | 'row_count'
  | 'missing_table'
  | 'missing_column'
  | 'column_type'
  | 'unmasked'
  | 'late'
  | 'stopped'
  | 'unaccepted'
  | 'orphan'
  | 'total'
  | 'order'
  | 'period'

/** A column that differs. For a finding about the schema, the values are type names. */
export interface Cell {
  name: string
  source: Value
  target: Value
  /** This cell's own cause, where it is not the finding's. */
  cause?: string
}

/** What became of a row at one hop of the pipeline. */
export interface JourneyStep {
  hop: string
  ok: boolean
  /** Without data values. */
  detail: string
}

export interface Finding {
  kind: FindingKind
  /** The row's key, or the whole row where there is no key. Null when the finding is not about a row. */
  key: Row | null
  /** A name from docs/causes.md, or `unexplained`. */
  cause: string
  columns?: Cell[]
  /** How many times the key is there, for a duplicate or a row without a key. */
  count?: { source: number; target: number }
  /** What else there is to say, as a sentence without data values. */
  detail?: string
  /** The row's way through the pipeline, from the source on. */
  journey?: JourneyStep[]
}

/** The last four count keys, or rows where there is no key. */
export type DiffMetrics = Record<
  'source_rows' | 'target_rows' | 'missing' | 'extra' | 'changed' | 'duplicate',
  number
>

/** One step of the barrier. */
export interface StageReport {
  stage: string
  passed: boolean
  /** The position reached, or what is being waited for. */
  detail: string
  ms: number
}

export interface CheckResult {
  check: string
  pair: string
  status: Status
  message: string
  metrics: Record<string, Value>
  /** A sample: the metrics have the exact counts. */
  findings: Finding[]
  evidence: 'barrier' | 'polled'
  stages?: StageReport[]
  /** What compared the rows, where any were. */
  engine?: 'join' | 'checksum' | 'spark'
}
