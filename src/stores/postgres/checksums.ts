import { readFile } from 'node:fs/promises'
import type { Column } from '../../model/schema.js'
import { quoteName, quoteText } from '../../model/sql.js'
import { hashOfValues } from '../duckdb/row-hash.js'
import type { Checksums, Recipe, Term } from '../server.js'
import { copiedSql, copyRows, copyView, keyCondition, type ReadTable } from './copy.js'
import { slicesOf } from './slices.js'
import { fromPostgresText } from './text.js'

const bigint = (value: bigint) => `'${value}'::int8`

/** The column as a 64-bit integer. A day outside the years 1 to 9999 gives one that only the same day gives. */
function wordSql({ name, type }: Column, seed: bigint): string {
  const column = quoteName(name)
  const usual = `WHEN ${column} >= '0001-01-01' AND ${column} < '10000-01-01'`
  const otherwise = `ELSE hashtextextended(${column}::text, ${bigint(seed)})`
  // A double holds the microseconds of these years, and is far quicker than `extract`'s numeric.
  const micros = `(date_part('epoch', ${column}) * 1e6::float8)::int8`
  switch (type.kind) {
    case 'boolean':
      return `${column}::bool::int`
    case 'date':
      return `CASE ${usual} THEN ${column} - date '1970-01-01' ${otherwise} END`
    case 'time':
      return micros
    case 'timestamp':
      return `CASE WHEN ${column} > '1900-01-01' AND ${column} < '2100-01-01' THEN ${micros}
        ${usual} THEN (extract(epoch FROM ${column}) * 1000000)::int8 ${otherwise} END`
    default:
      return `${column}::int8`
  }
}

/**
 * Chains the terms, each hash the seed of the next, as `duckdb/row-hash.ts` does. Postgres's own hashes of
 * wider types would not do: they drop a numeric's sign, and fold 64 bits to 32.
 */
function hashSql(columns: Column[], terms: Term[], seed: bigint): string {
  return terms.reduce((hash, { column: name, form }) => {
    const column = columns.find((candidate) => candidate.name === name) as Column
    const value = quoteName(name)
    const isNull = `(${value} IS NULL)::int`
    if (form === 'word') return `hashint4extended(${isNull}, ${hash} # coalesce(${wordSql(column, seed)}, 0))`
    if (form === 'float')
      return `hashfloat8extended(coalesce(${value}::float8, 0), hashint4extended(${isNull}, ${hash}))`
    // Other types' casts to text differ from their output, and a composite of NULLs `IS NULL`.
    if (!['text', 'decimal', 'uuid', 'enum', 'json'].includes(column.type.kind)) {
      return `hashtextextended(concat(${value}) COLLATE "C", ${hash} # num_nulls(${value}))`
    }
    const text = form === 'trimmed' ? `trim_scale(${value})::text` : `${value}::text`
    return `hashtextextended(coalesce(${text}, '') COLLATE "C", ${hash} # ${isNull})`
  }, bigint(seed))
}

// Left to itself the planner sorts every row, or compiles for longer than it then saves.
// Its own workers would do what the cap on connections is there to prevent.
const summing = ['enable_sort = off', 'jit = off', `work_mem = '64MB'`, 'max_parallel_workers_per_gather = 0']
  .map((setting) => `SET LOCAL ${setting}; `)
  .join('')

export function checksumsOf(table: ReadTable, refuse: (error: unknown) => Promise<never>): Checksums {
  const { sqlName, schema, storage, readers } = table
  const query = (sql: string) => readers.first.queryText(sql).catch(refuse)
  const rowHash = ({ key, values, seed }: Recipe) => hashSql(schema.columns, [...key, ...values], seed)
  const firstKey = ({ key }: Recipe) => quoteName(key[0]?.column ?? '')
  function bucketSql(recipe: Recipe): string {
    const { key, seed, buckets } = recipe
    if ('shift' in buckets) return `coalesce(${firstKey(recipe)}::int8 >> ${buckets.shift}, 0)`
    return `(${hashSql(schema.columns, key, seed)} & ${2 ** buckets.bits - 1})`
  }

  return {
    async agree(seed) {
      const text = 'naïve ☃, and longer than two blocks'
      const columns = (['integer', 'float', 'text'] as const).map(
        (kind) => ({ name: kind, type: { kind } }) as Column,
      )
      const terms = (['word', 'float', 'text'] as const).map((form, at) => ({
        column: columns[at]?.name ?? '',
        form,
      }))
      const [row] = await query(`SELECT ${hashSql(columns, terms, seed)} AS hash
        FROM (VALUES (-5000000000, 0.1, ${quoteText(text)})) t("integer", "float", "text")`)
      return row?.hash === String(hashOfValues(seed, [-5_000_000_000n, 0.1, text]))
    },

    async sums(workspace, recipe, reading) {
      const selected = [bucketSql(recipe), 'count(*)', `sum(${rowHash(recipe)})`]
      const queries = slicesOf(storage, reading.connections ?? 1).map(
        (slice) => `FROM ${sqlName} WHERE ${slice} GROUP BY 2`,
      )
      const standsFor = async (file: string) =>
        (await readFile(file, 'latin1'))
          .split('\n')
          .reduce((rows, line) => rows + Number(line.split(',')[2] ?? 0), 0)
      const copy = { selected, queries, before: summing, standsFor }
      const copied = await copyRows(workspace, readers, copy, reading).catch(refuse)
      const parts = copiedSql(copied, ['bucket', 'rows', 'total'])
      return `(SELECT bucket::BIGINT AS bucket, rows::BIGINT AS rows, total::HUGEINT AS total FROM (${parts}))`
    },

    async scan(workspace, request, recipe, buckets) {
      const wanted = `unnest('{${buckets}}'::int8[])`
      let queries: string[]
      const isIndexed = schema.key[0] === recipe.key[0]?.column && !storage.inherited
      if ('shift' in recipe.buckets && isIndexed) {
        const width = 2 ** recipe.buckets.shift
        // The offset keeps this a look in the index for each bucket.
        queries = [
          `FROM ${wanted} vitest_cdc(vitest_cdc_bucket), LATERAL (SELECT ${request.columns.map(quoteName)} FROM ${sqlName}
            WHERE ${firstKey(recipe)} BETWEEN vitest_cdc_bucket * ${width} AND vitest_cdc_bucket * ${width} + ${width - 1}
            OFFSET 0) found`,
        ]
      } else {
        queries = slicesOf(storage, request.connections ?? 1).map(
          (slice) => `FROM ${sqlName} WHERE ${slice} AND ${bucketSql(recipe)} = ANY ('{${buckets}}'::int8[])`,
        )
      }
      const copy = { selected: request.columns.map(quoteName), queries, before: summing }
      const copied = await copyRows(workspace, readers, copy, request).catch(refuse)
      return copyView(workspace, copied, request.columns)
    },

    async sample(recipe, rows) {
      const key = recipe.key.flatMap(({ column }) => schema.columns.filter(({ name }) => name === column))
      const cells = key.map(({ name }, at) => `${quoteName(name)} AS k${at}`)
      // From all over the table, as differences come in runs, such as the rows that are still on their way.
      const places = Array.from(
        { length: rows },
        (_, at) => `"(${Math.floor((storage.pages * at) / rows)},1)"`,
      )
      const spread = storage.pages < rows ? 'true' : `ctid = ANY ('{${places}}'::tid[])`
      const found = await query(
        `SELECT ${rowHash(recipe)} AS hash, ${cells} FROM ${sqlName} WHERE ${spread} LIMIT ${rows}`,
      )
      return found.map((row) => ({
        key: Object.fromEntries(
          key.map(({ name, type }, at) => [name, fromPostgresText(row[`k${at}`] ?? null, type)]),
        ),
        hash: BigInt(String(row.hash)),
      }))
    },

    async count(recipe, rows) {
      const keys = keyCondition(
        schema,
        rows.map(({ key }) => key),
      )
      const [row] = await query(`SELECT count(*) AS count FROM ${sqlName}
        WHERE ${keys} AND ${rowHash(recipe)} = ANY ('{${rows.map(({ hash }) => hash)}}'::int8[])`)
      return Number(row?.count)
    },

    async span(name) {
      const column = quoteName(name)
      const [row] = await query(
        `SELECT max(${column})::int8::numeric - min(${column})::int8 AS span FROM ${sqlName}`,
      )
      return BigInt(row?.span ?? 0)
    },
  }
}
