import type { DiffMetrics, Finding } from '../model/results.js'
import type { Row } from '../model/values.js'
import type { DiffEngine } from './engine.js'
import { bySide, type FieldPair, type SideName } from './fields.js'
import { abridged, type CellComparer, hasOtherNotations, metLongValue, plainCells } from './long-values.js'
import { isUnparsable, projected } from './projection.js'
import type { Relations, Selection } from './selection.js'

export const findingsPerKind = 20

export const noRows: DiffMetrics = {
  source_rows: 0,
  target_rows: 0,
  missing: 0,
  extra: 0,
  changed: 0,
  duplicate: 0,
}
export const metricNames = Object.keys(noRows) as (keyof DiffMetrics)[]

export interface Difference {
  metrics: DiffMetrics
  findings: Finding[]
}

/** Each side with its comparable key, in columns `k0`, `k1` and so on. */
interface Keyed extends Relations {
  parts: Relations[]
  names: string[]
  /** How many keys of each kind to sample. */
  limit: number
}

interface Join {
  keyed: Keyed
  key: FieldPair[]
  /** The other columns, each with the condition for its being equal. */
  values: (FieldPair & { same: string })[]
  cells: CellComparer
  hasKey: boolean
}

/** The exact diff. Without a key, whole rows are counted against each other. */
export async function joinDiff(
  engine: DiffEngine,
  selection: Selection,
  { names, isUnique }: { names: string[]; isUnique: boolean },
  limit = findingsPerKind,
): Promise<Difference> {
  const keyIn = ({ pairs }: Selection) =>
    names.length > 0 ? names.flatMap((name) => pairs.filter((pair) => pair.name === name)) : pairs
  async function diff(rows: Selection, cells: CellComparer): Promise<Difference> {
    const key = keyIn(rows)
    const values = rows.pairs
      .filter((pair) => !key.includes(pair))
      .map((pair) => ({ ...pair, same: cells.same(pair) }))
    const keyed = { ...withKey(cells, rows, key), limit }
    const join = { keyed, key, values, cells, hasKey: names.length > 0 }
    return (isUnique && (await inOnePass(engine, join, rows))) || byKeyCounts(engine, join)
  }
  const attempt = (parse: boolean) =>
    diff(projected(selection, keyIn(selection), { parse, whole: names }), plainCells(engine))
  async function byDigests(asStored: boolean): Promise<Difference> {
    const { rows, cells } = await abridged(engine, selection, { whole: names, asStored })
    const difference = await diff(rows, cells)
    return asStored && difference.findings.length > 0 ? byDigests(false) : difference
  }
  return attempt(true)
    .catch((error) => (isUnparsable(error) ? attempt(false) : Promise.reject(error)))
    .catch((error) => (metLongValue(error) ? byDigests(hasOtherNotations(selection)) : Promise.reject(error)))
}

/** One full join, for a source whose key is unique. Undefined when the target turns out to have a duplicate key. */
async function inOnePass(
  engine: DiffEngine,
  join: Join,
  selection: Selection,
): Promise<Difference | undefined> {
  const { keyed, values } = join
  const { names } = keyed
  const marked = (part: Relations, side: SideName) => `(SELECT *, true AS in_${side} FROM ${part[side]})`
  const differingIn = (part: Relations) => `
    SELECT ${names.map((name) => `coalesce(s.${name}, t.${name}) AS ${name}`)},
      ${selection.pairs.flatMap(({ source, target }) => [source.sql, target.sql])},
      (in_source IS NOT NULL)::BIGINT AS sources, (in_target IS NOT NULL)::BIGINT AS targets
    FROM ${marked(part, 'source')} s FULL JOIN ${marked(part, 'target')} t ON ${sameKey(keyed, 's', 't')}
    WHERE CASE WHEN in_source AND in_target THEN NOT (${values.map(({ same }) => same).join(' AND ') || 'true'}) ELSE true END`
  const differing = await engine.materialize(...keyed.parts.map(differingIn))

  const kinds = { missing: 'targets = 0', extra: 'sources = 0', changed: 'sources = targets' }
  const rowsOf = (side: SideName) => selection.counts[side] ?? `(SELECT count(*) FROM ${selection[side]})`
  const [row = {}] = await engine.all(`
    SELECT ${rowsOf('source')} AS source_rows, ${rowsOf('target')} AS target_rows,
      ${Object.entries(kinds).map(([kind, condition]) => `count(*) FILTER (${condition}) AS ${kind}`)},
      count(DISTINCT row(${names})) FILTER (${kinds.extra}) AS extra_keys
    FROM ${differing}`)
  const metrics = metricsOf(row)
  const paired = metrics.source_rows - metrics.missing
  if (metrics.target_rows !== paired + Number(row.extra_keys)) return undefined

  const firsts = Object.entries(kinds).map(
    ([kind, condition]) =>
      `(SELECT '${kind}' AS kind, ${names}, sources, targets FROM ${differing} WHERE ${condition} ORDER BY ${names} LIMIT ${keyed.limit})`,
  )
  const side = (name: SideName) =>
    `(SELECT ${names}, ${selection.pairs.map((pair) => pair[name].sql)} FROM ${differing} WHERE ${name}s = 1)`
  const among = { ...keyed, ...bySide(side) }
  return withFindings(engine, { ...join, keyed: among }, metrics, `(${firsts.join(' UNION ALL ')})`)
}

/** Counts each key's rows on both sides first, and then joins those that are there once. */
async function byKeyCounts(engine: DiffEngine, join: Join): Promise<Difference> {
  const { keyed, values, hasKey } = join
  const keyCounts = await engine.materialize(keyCountsSql(keyed, hasKey))
  const [counts = {}] = await engine.all(`SELECT * EXCLUDE (samples) FROM ${keyCounts}`)
  const sameValues = values.map(({ same }) => same)
  const changes = await engine.materialize(changesSql(keyed, sameValues, metricsOf(counts).duplicate > 0))
  const [changed] = await engine.all(`SELECT changed FROM ${changes}`)
  const samples = `(SELECT unnest(samples, max_depth := 2) FROM (SELECT samples FROM ${keyCounts} UNION ALL SELECT samples FROM ${changes}))`
  return withFindings(engine, join, metricsOf({ ...counts, ...changed }), samples)
}

function metricsOf(row: Row): DiffMetrics {
  const metrics = { ...noRows }
  for (const name of metricNames) metrics[name] = Number(row[name] ?? 0)
  return metrics
}

async function withFindings(
  engine: DiffEngine,
  join: Join,
  metrics: DiffMetrics,
  samples: string,
): Promise<Difference> {
  if (metrics.missing + metrics.extra + metrics.changed + metrics.duplicate === 0)
    return { metrics, findings: [] }
  const rows = await engine.all(samplesSql(join, samples))
  return { metrics, findings: rows.map((row) => toFinding(row, join)) }
}

function withKey(cells: CellComparer, selection: Selection, key: FieldPair[]): Omit<Keyed, 'limit'> {
  const comparable = key.map(cells.comparable)
  const keysOf = (side: SideName) => comparable.map((sql, at) => `${sql[side]} AS k${at}`).join(', ')
  const keyed = (rows: Relations) => bySide((side) => `(SELECT ${keysOf(side)}, * FROM ${rows[side]})`)
  return { ...keyed(selection), parts: selection.parts.map(keyed), names: key.map((_, at) => `k${at}`) }
}

const sameKey = ({ names }: Keyed, a: string, b: string) =>
  names.map((name) => `${a}.${name} IS NOT DISTINCT FROM ${b}.${name}`).join(' AND ')

function countsSql({ source, target, names }: Keyed): string {
  return `SELECT ${names}, count_if(in_source)::BIGINT AS sources, count_if(NOT in_source)::BIGINT AS targets
    FROM (SELECT ${names}, true AS in_source FROM ${source} UNION ALL SELECT ${names}, false FROM ${target})
    GROUP BY ${names}`
}

/** The lowest keys with this kind of difference, so that each run reports the same ones. */
function sampleSql(keys: string[], kind: string, counts: string, condition: string, limit: number): string {
  const fields = keys.map((key, at) => `k${at}: ${key}`)
  return `coalesce(min({kind: '${kind}', ${fields}, ${counts}}, ${limit}) FILTER (${condition}), [])`
}

function keyCountsSql(keyed: Keyed, hasKey: boolean): string {
  const amounts = Object.entries(
    hasKey
      ? {
          missing: '(targets = 0)::INT',
          extra: '(sources = 0)::INT',
          duplicate: '(greatest(sources, targets) > 1)::INT',
        }
      : { missing: 'greatest(sources - targets, 0)', extra: 'greatest(targets - sources, 0)' },
  )
  const samples = amounts.map(([kind, amount]) =>
    sampleSql(keyed.names, kind, 'sources: sources, targets: targets', `${amount} > 0`, keyed.limit),
  )
  return `SELECT sum(sources) AS source_rows, sum(targets) AS target_rows,
    ${amounts.map(([kind, amount]) => `sum(${amount}) AS ${kind}`)}, ${samples.join(' || ')} AS samples
    FROM (${countsSql(keyed)})`
}

/** A duplicate key is not also reported as changed, as there is no telling which of its rows to compare. */
function changesSql(keyed: Keyed, sameValues: string[], hasDuplicates: boolean): string {
  const duplicates = `(FROM (${countsSql(keyed)}) WHERE greatest(sources, targets) > 1)`
  const source = hasDuplicates
    ? `(FROM ${keyed.source} s ANTI JOIN ${duplicates} d ON ${sameKey(keyed, 's', 'd')})`
    : keyed.source
  const keys = keyed.names.map((name) => `s.${name}`)
  return `SELECT count(*) AS changed, ${sampleSql(keys, 'changed', 'sources: 1, targets: 1', 'true', keyed.limit)} AS samples
    FROM ${source} s JOIN ${keyed.target} t ON ${sameKey(keyed, 's', 't')}
    WHERE NOT (${sameValues.join(' AND ') || 'true'})`
}

function samplesSql({ keyed, key, values }: Join, samples: string): string {
  // Rows with equal keys may write them differently, so one is picked. Values are shown only for a single
  // row.
  const picked = (side: SideName) => [
    ...key.map(({ [side]: { sql } }) => `min(${sql}) AS ${sql}`),
    ...values.map(({ [side]: { sql } }) => `first(${sql}) AS ${sql}`),
  ]
  const rowsOf = (side: SideName) => `(
    SELECT ${keyed.names}, ${picked(side)} FROM ${keyed[side]} r SEMI JOIN samples ON ${sameKey(keyed, 'r', 'samples')}
    GROUP BY ${keyed.names})`
  const cells = [...key, ...values].flatMap(({ source, target }, at) => [
    `${source.sql} AS source_${at}`,
    `${target.sql} AS target_${at}`,
  ])
  const flags = values.map(({ same }, at) => `${same} AS same${at}`)
  return `WITH samples AS ${samples}
    SELECT kind, sources, targets, ${[...cells, ...flags]} FROM samples
    LEFT JOIN ${rowsOf('source')} s ON ${sameKey(keyed, 's', 'samples')}
    LEFT JOIN ${rowsOf('target')} t ON ${sameKey(keyed, 't', 'samples')}
    ORDER BY list_position(['missing', 'extra', 'changed'], kind), ${keyed.names.map((name) => `samples.${name}`)}`
}

function toFinding(row: Row, { key, values, cells, hasKey }: Join): Finding {
  const kind = row.kind as 'missing' | 'extra' | 'changed' | 'duplicate'
  const count = { source: Number(row.sources), target: Number(row.targets) }
  const cell = (pair: FieldPair, at: number) => ({
    name: pair.name,
    ...bySide((side) => cells.show(row[`${side}_${at}`], pair, side)),
  })
  const side = count.source > 0 ? 'source' : 'target'
  const differing = () => values.flatMap((pair, at) => (row[`same${at}`] ? [] : cell(pair, key.length + at)))
  return {
    kind,
    key: Object.fromEntries(key.map((pair, at) => [pair.name, cell(pair, at)[side]])),
    cause: 'unexplained',
    ...(kind === 'changed' && { columns: differing() }),
    ...((kind === 'duplicate' || !hasKey) && { count }),
  }
}
