import type { Column } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'
import type { Row } from '../../model/values.js'
import { rowHashSql } from '../../stores/duckdb/row-hash.js'
import { linksOf } from '../../stores/hash-chain.js'
import type { Checksums, HashedRow, HashForm, HashRecipe } from '../../stores/server.js'
import type { ReadOptions, ScanRequest, Snapshot } from '../../stores/store.js'
import type { DiffEngine } from '../engine.js'

/** One side's checksums, wherever they are worked out. */
export interface Summed {
  /** Its `key` is by the source's names. */
  sample(rows: number): Promise<HashedRow[]>
  sums(reading: ReadOptions): Promise<string>
  /** `buckets` is a table with that one column. */
  scan(request: ScanRequest, buckets: string): Promise<string>
}

/** `keyNames` are the source's for the recipe's key. */
export function onServer(
  engine: DiffEngine,
  checksums: Checksums,
  recipe: HashRecipe,
  keyNames: string[],
): Summed {
  const renamed = (key: Row) =>
    Object.fromEntries(recipe.key.map(({ column }, at) => [keyNames[at], key[column]]))
  return {
    sample: async (rows) =>
      (await checksums.sample(recipe, rows)).map(({ key, hash }) => ({ key: renamed(key), hash })),
    sums: (reading) => checksums.sums(engine.workspace, recipe, reading),
    async scan(request, buckets) {
      const wanted = (await engine.all(`FROM ${buckets}`)).map(({ bucket }) => bucket as bigint)
      return checksums.scan(engine.workspace, request, recipe, wanted)
    },
  }
}

export interface LakeTerm {
  name: string
  target: Column
  form: HashForm
  sql: string
}

export async function inLake(
  engine: DiffEngine,
  snapshot: Snapshot,
  live: { columns: string[]; sql: string },
  { seed, buckets, key, values }: Pick<HashRecipe, 'seed' | 'buckets'> & Record<'key' | 'values', LakeTerm[]>,
): Promise<Summed> {
  const { workspace } = engine
  const columns = [...new Set([...[...key, ...values].map(({ target }) => target.name), ...live.columns])]
  const relation = await snapshot.scan(workspace, { columns })
  const keyHash = rowHashSql(workspace, { seed }, linksOf(key))
  const bucket =
    'shift' in buckets
      ? `${key[0]?.sql}::BIGINT >> ${buckets.shift}`
      : `${keyHash} & ${2 ** buckets.bits - 1}`
  // Where the key's hash is needed anyway, DuckDB works it out once for both.
  const rowHash = (onRows?: ReadOptions['onRows']) =>
    'shift' in buckets
      ? rowHashSql(workspace, { seed }, [key, values].flatMap(linksOf), onRows)
      : rowHashSql(workspace, { seed, start: keyHash }, linksOf(values), onRows)

  return {
    async sample(rows) {
      const cells = key.map(({ target }, at) => `${quoteName(target.name)} AS k${at}`)
      const found = await engine.all(
        `SELECT ${rowHash()} AS hash, ${cells} FROM (FROM ${relation} WHERE ${live.sql} LIMIT ${rows})`,
      )
      return found.map((row) => ({
        key: Object.fromEntries(key.map(({ name }, at) => [name, row[`k${at}`] ?? null])),
        hash: row.hash as bigint,
      }))
    },
    // A NULL key has a bucket too, so that its row is fetched.
    sums: async ({ onRows }) =>
      engine.keep(`SELECT bucket, count(*) AS rows, sum(hash) AS total FROM (
        SELECT coalesce(${bucket}, 0) AS bucket, ${rowHash(onRows)} AS hash FROM ${relation} WHERE ${live.sql}
      ) GROUP BY bucket`),
    scan: (_, wanted) => engine.keep(`FROM ${relation} WHERE coalesce(${bucket}, 0) IN (FROM ${wanted})`),
  }
}
