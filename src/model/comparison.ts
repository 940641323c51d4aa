import type { Row, Value } from './values.js'

/** How a target spells a column's values, where its type alone does not say. */
export const encodings = [
  'epoch-days',
  'epoch-seconds',
  'epoch-millis',
  'epoch-micros',
  'epoch-nanos',
  'base64',
  'base64-url-safe',
  'hex',
  'debezium-decimal',
  'debezium-bits',
  'double',
  'interval-micros',
] as const

export type Encoding = (typeof encodings)[number]

export type Side = 'source' | 'target'

export const engines = ['auto', 'join', 'checksum', 'spark'] as const

/** Told when a step of a comparison begins. It returns what is told of the step's rows, a lot at a time. */
export type ProgressListener = (step: string) => (rows: number) => void

export interface ColumnOptions {
  /** The column's name in the target. */
  target?: string
  /** The largest absolute difference that counts as equal. Seconds for times and timestamps. */
  tolerance?: number | string
  /** The digits after the point, or after the second, that the target keeps. */
  precision?: number
  encoding?: Encoding
  /** The expected value: a DuckDB expression over the source's columns, or a function of the source row. */
  transform?: string | ((row: Row) => Value | Date | Promise<Value | Date>)
  /** The column is masked: its clear value must be nowhere in the target. */
  masked?: boolean
}

/** The declared differences between a source and its target. */
export interface DiffOptions {
  /** The columns that identify a row. Default: the source's key. */
  key?: string[]
  ignoreColumns?: string[]
  /** A DuckDB condition over the source's columns. Only rows that meet it are compared, on both sides. */
  where?: string
  /**
   * The target's delete marker: a column that is true (or, if not a flag, not NULL) on deleted rows, or a
   * column and the value that marks them. `false` counts every row as live.
   * Default: `__deleted`, `_hoodie_is_deleted` and `_ab_cdc_deleted_at`.
   */
  deleted?: string | { column: string; value: string | number | boolean } | false
  /** Match table and column names without regard to letter case. Default: false. */
  ignoreCase?: boolean
  columns?: Record<string, ColumnOptions>
  /**
   * `join` fetches and compares every value. `checksum` compares hashes first where it can, and joins the
   * rest. `spark` runs on a cluster. Default: `auto`, which takes checksums where they pay.
   */
  engine?: (typeof engines)[number]
  /** For `engine: 'spark'`, such as `spark://host:7077` or `yarn`. Default: that of Spark's own settings. */
  master?: string
  /** For `engine: 'spark'`: what `spark-submit` takes with `--conf`. */
  sparkConf?: Record<string, string>
  /** The most connections on which one comparison reads a database. Default: 2. */
  connections?: number
}

export interface WaitOptions {
  /** How long to wait for the pipeline, in milliseconds. */
  timeout?: number
  /** The longest delay allowed, in milliseconds. Right rows that came later fail. */
  within?: number
}

export interface ComparisonOptions extends DiffOptions, WaitOptions {
  /** The source is being written: rows that differ are read again, for up to `timeout`, until they settle. */
  live?: boolean
}
