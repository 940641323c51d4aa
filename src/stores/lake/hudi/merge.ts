import { fileColumn, rowColumn } from '../../../formats/parquet/layouts.js'
import type { Column } from '../../../model/schema.js'
import { quoteName, quoteText } from '../../../model/sql.js'
import { forcedColumn } from './load-logs.js'
import type { MergeRules, PayloadRules } from './merge-rules.js'

/** What `mergeQuery` needs to know of each base file and log block, as text. */
export const mergeFacts = {
  group: 'vitest_cdc_group',
  /** A log block's place in the order of writing. */
  place: 'vitest_cdc_place',
  /** The columns of a block that has only the changed ones, with commas between them. */
  only: 'vitest_cdc_only',
}

interface MergeStrategy {
  /** CTEs that make `ranked` from a key's log `records`. Rank 1 is the version that the logs leave. */
  ranking: string
  /** The condition under which that version replaces the base file's row. */
  beatsBase: string
}

const byMergeMode: MergeStrategy = {
  ranking: `generations AS (
      -- A forced delete, one without an ordering value, removes every earlier record and no later one.
      -- So it starts a new generation of the key.
      SELECT *, count_if(forced) OVER (PARTITION BY file_group, key ORDER BY place, position) AS generation FROM records
    ), applied AS (
      -- Further deletes are ignored until the key has been written again.
      FROM generations QUALIFY generation = 0 OR forced
        OR bool_or(NOT in_delete_block) OVER (PARTITION BY file_group, key, generation ORDER BY place, position)
    ), ranked AS (
      SELECT *, row_number() OVER (
        PARTITION BY file_group, key ORDER BY generation DESC, forced, ordering DESC, place DESC, position DESC
      ) AS rank FROM applied
    )`,
  beatsBase: 'log.forced OR log.ordering >= base.ordering',
}

/** In Hudi 0.x a delete loses to whatever comes after it, and beats the base file's row whatever its ordering. */
const byPayload = ({ overwritesBase, deletesWin }: PayloadRules): MergeStrategy => ({
  ranking: `survivors AS (
      SELECT unnest(list_reduce(
        list(struct_pack(place, position, ordering, forced, in_delete_block) ORDER BY place, position),
        lambda held, later: if(held.in_delete_block OR later.${deletesWin ? 'in_delete_block' : 'forced'}
          OR later.ordering >= held.ordering, later, held)
      )) FROM records GROUP BY file_group, key
    ), ranked AS (
      SELECT *, 1 AS rank FROM records SEMI JOIN survivors USING (place, position)
    )`,
  beatsBase: overwritesBase ? 'log.deleted IS NOT NULL' : 'log.deleted OR log.ordering >= base.ordering',
})

/**
 * Merges as Hudi does: first a key's log records with each other, and then their winner with the
 * base file's row. Keys are matched only within a file group, so that a duplicate in another one shows.
 */
export function mergeQuery(
  from: { base: string; logs: string },
  columns: Column[],
  rules: MergeRules,
): string {
  const { group, place, only } = mergeFacts
  const { ranking, beatsBase } = rules.payload ? byPayload(rules.payload) : byMergeMode
  const sortKeys = rules.ordering.map(({ name }) => `${quoteName(name)}, 'ASC NULLS FIRST'`)
  const identity = `${group} AS file_group, CAST(${quoteName(rules.key.name)} AS VARCHAR) AS key,
    ${sortKeys.length > 0 ? `create_sort_key(${sortKeys.join(', ')})` : '0'} AS ordering`
  const deleted = [`${forcedColumn.name} IS NOT NULL`, ...rules.markers.map(({ sql }) => sql)].join(' OR ')
  const each = (sql: (name: string, alias: string) => string) =>
    columns.map(({ name }, index) => `, ${sql(name, `v${index}`)}`).join('')

  // A value is boxed, to tell a NULL that was written from a column that the record lacks.
  const boxed = (name: string) => `CASE WHEN ${forcedColumn.name} IS NULL
    AND (${only} IS NULL OR list_contains(string_split(${only}, ','), ${quoteText(name)}))
    THEN struct_pack(value := ${quoteName(name)}) END`

  return `
    WITH base AS (
      SELECT ${identity}${each((name, alias) => `${quoteName(name)} AS ${alias}`)} FROM ${from.base}
    ), records AS (
      SELECT ${identity}, coalesce(${deleted}, false) AS deleted, coalesce(${forcedColumn.name}, false) AS forced,
        ${forcedColumn.name} IS NOT NULL AS in_delete_block, CAST(${place} AS INTEGER) AS place, ${rowColumn} AS position${each((name, alias) => `${boxed(name)} AS ${alias}`)}
      FROM ${from.logs}
    ), ${ranking}, winners AS (
      SELECT file_group, key, arg_min(ordering, rank) AS ordering, arg_min(deleted, rank) AS deleted,
        arg_min(forced, rank) AS forced${each((_, alias) => `arg_min(${alias}, rank) AS ${alias}`)}
      FROM ranked GROUP BY file_group, key
    ), merged AS (
      SELECT coalesce(${beatsBase}, base.ordering IS NULL) AS wins, log.deleted
        ${each((_, alias) => `CASE WHEN wins AND log.${alias} IS NOT NULL THEN log.${alias}.value ELSE base.${alias} END AS ${alias}`)}
      FROM base FULL JOIN winners log USING (file_group, key)
    )
    SELECT NULL AS ${fileColumn}${each((name, alias) => `${alias} AS ${quoteName(name)}`)} FROM merged WHERE NOT (wins AND deleted)`
}
