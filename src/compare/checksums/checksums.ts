import { randomBytes } from 'node:crypto'
import type { Column, ColumnType } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'
import type { HashForm, HashRecipe } from '../../stores/server.js'
import type { Snapshot } from '../../stores/store.js'
import type { DiffEngine } from '../engine.js'
import { readingsOf, type Snapshots } from '../pairs.js'
import { hasUniqueKey, type PlannedColumn } from '../plan.js'
import type { Remainder } from '../remainder.js'
import type { SelectionRequest } from '../selection.js'
import { liveRowsOf, readingFor } from '../sides.js'
import { inLake, onServer } from './sides.js'
import { lakeTerm, serverForm } from './terms.js'

/** Below this the join is as quick, and exact. */
const fewestRows = 100_000
/** Postgres nests a call for each, within the depth of its stack. */
const mostColumns = 400
const sampleRows = 256
const bucketBits = { rows: 7, most: 16 }

type Covered = { name: string; target: Column; form: HashForm; sql: string }

/**
 * Has Postgres hash its rows and sum the hashes by bucket, does the same for the target, and leaves only the
 * buckets that differ to be fetched. Undefined where that cannot be done, or would not pay.
 */
export async function byChecksums(
  engine: DiffEngine,
  request: SelectionRequest,
): Promise<Remainder | undefined> {
  const { snapshots, plan, options, compared } = request
  const { source, target } = snapshots
  const forced = options.engine === 'checksum'
  const ours = source.server?.checksums
  const theirs = target.server?.checksums
  const rows = source.server?.estimatedRows ?? 0
  if (!ours || !isPlain(request) || (!forced && rows < fewestRows)) return undefined
  const live = liveRowsOf(target.schema, options)
  if (theirs ? live.columns.length > 0 : target.representation !== 'typed') return undefined

  const cover = (columns: PlannedColumn[], isKey: boolean) =>
    columns.flatMap((column) => covered(engine, snapshots, column, isKey) ?? [])
  const key = cover(plan.key, true)
  const values = cover(
    compared.filter((column) => !plan.key.includes(column)),
    false,
  )
  if (key.length + values.length < compared.length) return undefined
  const seed = randomBytes(8).readBigInt64LE()
  if (!(await ours.agree(seed)) || (theirs && !(await theirs.agree(seed)))) return undefined

  const isNumbered =
    key.length === 1 && [plan.key[0]?.source, key[0]?.target].every((column) => isSigned(column?.type))
  const buckets = bucketsFor(rows, isNumbered ? await ours.span(key[0]?.name ?? '') : undefined)
  const recipeBy = (nameOf: (term: Covered) => string): HashRecipe => {
    const terms = (list: Covered[]) => list.map((term) => ({ column: nameOf(term), form: term.form }))
    return { seed, buckets, key: terms(key), values: terms(values) }
  }
  const recipe = recipeBy(({ name }) => name)
  const keyNames = key.map(({ name }) => name)
  const sides = {
    source: onServer(engine, ours, recipe, keyNames),
    target: theirs
      ? onServer(
          engine,
          theirs,
          recipeBy((term) => term.target.name),
          keyNames,
        )
      : await inLake(engine, target, live, { seed, buckets, key, values }),
  }

  // With one row in a hundred wrong, nearly every bucket is, and the join would start late.
  const sample = forced ? [] : await sides.target.sample(sampleRows)
  if (sample.length > 0 && sample.length - (await ours.count(recipe, sample)) > 2) return undefined

  const sumsOf = (side: keyof Snapshots) => sides[side].sums(readingFor(request, `Summing the ${side}`))
  const sums = await bothOf(sumsOf('source'), sumsOf('target'))
  const verdicts = await engine.keep(`
    SELECT bucket, coalesce(sum(rows) FILTER (sign = 1), 0) AS rows, sum(sign * rows) = 0 AND sum(sign * total) = 0 AS equal
    FROM (SELECT *, 1 AS sign FROM ${sums[0]} UNION ALL SELECT *, -1 FROM ${sums[1]}) GROUP BY bucket`)
  const [counts] = await engine.all(`SELECT coalesce(sum(rows) FILTER (equal), 0) AS equal_rows,
    count(*) FILTER (NOT equal) AS differing, count(*) AS buckets FROM ${verdicts}`)
  const equalRows = Number(counts?.equal_rows)
  const differing = Number(counts?.differing)
  const settled = { engine: 'checksum', counts: { source_rows: equalRows, target_rows: equalRows } } as const
  if (differing === 0) return settled
  if (!forced && (differing > Number(counts?.buckets) / 2 || differing > 2 ** bucketBits.most))
    return undefined

  const wanted = await engine.keep(`SELECT bucket FROM ${verdicts} WHERE NOT equal`)
  const rest = (side: keyof Snapshots): Snapshot => {
    const { server } = snapshots[side]
    return {
      ...snapshots[side],
      server: server && { ...server, estimatedRows: (rows * differing) / Number(counts?.buckets) },
      scan: (_, scan) => sides[side].scan(scan, wanted),
    }
  }
  return { ...settled, snapshots: { source: rest('source'), target: rest('target') } }
}

/** Every row of the source is compared as it is. A key that it had twice would sum alike on both sides. */
function isPlain(request: SelectionRequest): boolean {
  const { snapshots, plan, options, compared, masked, keys } = request
  const markers = liveRowsOf(snapshots.source.schema, {
    deleted: options.deleted === false ? false : undefined,
  })
  const isFiltered = keys !== undefined || options.where !== undefined || markers.columns.length > 0
  return (
    !isFiltered &&
    masked.length === 0 &&
    compared.length <= mostColumns &&
    hasUniqueKey(snapshots.source, plan)
  )
}

function covered(
  engine: DiffEngine,
  snapshots: Snapshots,
  column: PlannedColumn,
  isKey: boolean,
): Covered | undefined {
  const { name, source, target, options } = column
  if (!source || !target || options.transform || options.encoding || options.precision !== undefined)
    return undefined
  if (snapshots.target.server) {
    const form = serverForm(source, target, isKey)
    return form && { name, target, form, sql: '' }
  }
  const reading = readingsOf(snapshots, source, target, options).target
  const term = lakeTerm(
    engine,
    { sql: quoteName(target.name), held: target.type, postgresText: false, reading },
    isKey,
  )
  return term && { name, target, ...term }
}

const isSigned = (type?: ColumnType) => type?.kind === 'integer' && !type.unsigned

/** `span` is that of an integer key. Where such keys lie close, runs of them make buckets of even size. */
function bucketsFor(rows: number, span: bigint | undefined): HashRecipe['buckets'] {
  const bitsOf = (count: number) => Math.ceil(Math.log2(Math.max(count, 1)))
  const bits = Math.min(Math.max(bitsOf(rows) - bucketBits.rows, 2), bucketBits.most)
  if (span === undefined || span > 16 * rows) return { bits }
  return { shift: Math.max(bitsOf(Number(span)) - bits, 0) }
}

/** Waits for both even if one fails, as the other still uses the workspace. */
async function bothOf<T>(...work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work)
  return Promise.all(work)
}
