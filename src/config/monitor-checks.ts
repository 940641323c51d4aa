import { z } from 'zod'
import { encodings } from '../model/comparison.js'

export const text = z.string().min(1)
const names = z.array(text)
const oneOrMore = z.union([text, names.min(1)])

const numeral = /^\s*\+?(\d+(_\d+)*(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i

/** An environment variable can only hold text, and the loader keeps `1.10` and `007` as they were typed. */
export function numeric(schema: z.ZodNumber) {
  return z.preprocess(
    (value) => (typeof value === 'string' && numeral.test(value) ? Number(value.replaceAll('_', '')) : value),
    schema,
  )
}

const amount = numeric(z.number().nonnegative())
const count = numeric(z.int().nonnegative())
const columns = z.union([z.literal('auto'), names.min(1)]).describe('Default: auto, all of them.')
const side = z.enum(['source', 'target']).describe('The table to test. Default: target.')
const key = oneOrMore.describe(
  "The columns that identify a row. Default: auto, the source's key or else the target's.",
)
const recheck = amount.describe('How long a row that differs may take to arrive. Default: 10.')

const options = <Shape extends z.ZodRawShape>(description: string, shape: Shape) =>
  z.strictObject(shape).partial().describe(description)

const checkSchemas = {
  row_delta: options('The row counts agree.', {
    tolerance_pct: amount.describe("Of the source's count. Default: 0."),
    where: text.describe("A condition in SQL that both sides' stores understand."),
  }),
  freshness: options("The target's latest time is near the source's.", {
    column: text.describe('Default: auto, the first of `column_candidates` that is a time.'),
    column_candidates: names,
    max_lag_minutes: amount.describe('Default: 60.'),
    warn_lag_minutes: amount.describe('Default: half of `max_lag_minutes`.'),
  }),
  null_rate: options('Each column is NULL as often on both sides.', {
    columns,
    max_diff_pp: amount.describe('In percentage points. Default: 1.'),
  }),
  schema_drift: options('Both sides have the same columns, in types of the same class.', {
    ignore_columns: names,
  }),
  sampled_checksum: options('Every value of a sample of rows agrees.', {
    key,
    strategy: z.enum(['mixed', 'recent', 'spread']).describe('Default: mixed.'),
    sample_size: numeric(z.int().min(1).max(10_000)).describe('Default: 100.'),
    columns,
    ignore_columns: names,
    max_mismatch_pct: amount.describe('Default: 0.'),
    float_tolerance: amount.describe(
      'The largest difference between floats that counts as equal. Default: 1e-9.',
    ),
    recheck_seconds: recheck,
  }),
  full_diff: options('Every value of every row agrees.', {
    key,
    ignore_columns: names,
    where: text.describe("A condition in DuckDB's SQL."),
    recheck_seconds: recheck,
  }),
  slot_health: options("The source's replication slots are read, and keep little log.", {
    slot: oneOrMore.describe('Default: every logical slot of the database.'),
    max_retained_mb: amount.describe('Default: 1024.'),
    warn_retained_mb: amount.describe('Default: half of `max_retained_mb`.'),
    allow_inactive: z.boolean().describe('For a reader that connects now and then.'),
  }),
  trend: options('The row count and NULL rates are near their median in earlier runs. It needs `state`.', {
    side,
    columns,
    baseline_runs: numeric(z.int().min(1).max(200)).describe('Default: 7.'),
    max_rows_change_pct: amount.describe('Default: 25.'),
    max_null_change_pp: amount.describe('Default: 5.'),
    severity: z.enum(['warn', 'fail']).describe('Default: warn.'),
  }),
  unique: options('No two rows agree in all of the columns.', {
    side,
    columns: names.min(1).describe("Default: the table's key, or else the other side's."),
  }),
  not_null: options('The columns are never NULL.', { side, columns: names.min(1) }),
  accepted_values: options('Each column holds only the listed values, or NULL.', {
    side,
    columns: z
      .record(z.string(), z.array(z.union([z.string(), z.number(), z.boolean()])).min(1))
      .refine((lists) => Object.keys(lists).length > 0, 'must not be empty'),
  }),
  relationships: options('Every reference has its row.', {
    side,
    references: z
      .array(
        z.strictObject({
          columns: names.min(1),
          table: text.describe('By its name on the same side.'),
          to: names.min(1).optional().describe("Default: that table's key."),
        }),
      )
      .min(1),
  }),
  recency: options("The table's latest time is near the clock's.", {
    side,
    column: text,
    encoding: z.enum(encodings).describe('For a time that is kept as an integer.'),
    max_age_minutes: amount,
    warn_age_minutes: amount,
  }),
  volume: options('The row count is within bounds.', { side, min_rows: count, max_rows: count, where: text }),
  contract: options('The schema is the one in a committed file.', {
    side,
    file: text.describe("{table} stands for the source table's name."),
    additions: z.enum(['ok', 'warn', 'fail']).describe('Default: warn.'),
  }),
  regression_diff: options('The target, a new version of the source, holds the same rows.', {
    by: names.describe('The columns by which totals are grouped. Default: the partition columns.'),
    key: names.min(1),
    ignore_columns: names,
    where: text.describe("A condition in DuckDB's SQL."),
  }),
}

export type CheckName = keyof typeof checkSchemas
export type CheckOptions = { [Name in CheckName]: z.infer<(typeof checkSchemas)[Name]> }
export type Checks = Partial<CheckOptions>
export type CheckRules = { [Name in CheckName]?: CheckOptions[Name] | boolean | null }

/** A check needs one of these options. A rule may leave it to another, so the schema cannot ask for it. */
export const neededOptions: { [Name in CheckName]?: (keyof CheckOptions[Name])[] } = {
  not_null: ['columns'],
  accepted_values: ['columns'],
  relationships: ['references'],
  recency: ['max_age_minutes'],
  volume: ['min_rows', 'max_rows'],
  contract: ['file'],
}

/** YAML 1.1, in which such files were first read, takes these words for false. */
const off = z.preprocess((value) => (/^(no|off)$/i.test(String(value)) ? false : value), z.boolean())

export const checksSchema = z.strictObject(
  Object.fromEntries(
    Object.entries(checkSchemas).map(([name, schema]) => [name, z.union([schema, off]).nullish()]),
  ),
) as z.ZodType<CheckRules>
