import type { DiffMetrics, Finding } from '../model/results.js'
import type { Row } from '../model/values.js'
import { comparableSql, sameSql } from './canonical-sql.js'
import type { Engine } from './engine.js'
import { type Pair, shownValue } from './fields.js'
import type { Selection } from './selection.js'

export const findingsPerKind = 20

export interface Difference {
  metrics: DiffMetrics
  findings: Finding[]
}

/** Each side with its comparable key, in columns `k0`, `k1` and so on. */
interface Keyed {
  source: string
  target: string
  names: string[]
  /** How many keys of each kind to sample. */
  limit: number
}

/** The exact diff. Without a key, whole rows are counted against each other. */
export async function joinDiff(
  engine: Engine,
  selection: Selection,
  keyNames: string[],
  limit = findingsPerKind,
): Promise<Difference> {
  const hasKey = keyNames.length > 0
  const key = hasKey
    ? keyNames.flatMap((name) => selection.pairs.filter((pair) => pair.name === name))
    : selection.pairs
  const values = selection.pairs
    .filter((pair) => !key.includes(pair))
    .map((pair) => ({ ...pair, same: sameSql(engine, pair) }))
  const keyed = { ...withKey(engine, selection, key), limit }

  const census = await engine.keep(censusSql(keyed, hasKey))
  const [counts = {}] = await engine.all(`SELECT * EXCLUDE (samples) FROM ${census}`)
  const count = (name: string) => Number(counts[name] ?? 0)
  const changes = await engine.keep(
    changesSql(
      keyed,
      values.map(({ same }) => same),
      count('duplicate') > 0,
    ),
  )
  const [{ changed = 0 } = {}] = await engine.all(`SELECT changed FROM ${changes}`)
  const metrics = {
    source_rows: count('source_rows'),
    target_rows: count('target_rows'),
    missing: count('missing'),
    extra: count('extra'),
    changed: Number(changed),
    duplicate: count('duplicate'),
  }
  if (metrics.missing + metrics.extra + metrics.changed + metrics.duplicate === 0)
    return { metrics, findings: [] }

  const samples = `(SELECT unnest(samples, max_depth := 2) FROM (SELECT samples FROM ${census} UNION ALL SELECT samples FROM ${changes}))`
  const rows = await engine.all(
    samplesSql(
      keyed,
      samples,
      [...key, ...values],
      values.map(({ same }) => same),
    ),
  )
  return { metrics, findings: rows.map((row) => toFinding(row, key, values, hasKey)) }
}

function withKey(engine: Engine, { source, target }: Selection, key: Pair[]): Omit<Keyed, 'limit'> {
  const comparable = key.map((pair) => comparableSql(engine, pair))
  const side = (relation: string, index: 0 | 1) =>
    `(SELECT ${comparable.map((sql, at) => `${sql[index]} AS k${at}`).join(', ')}, * FROM ${relation})`
  return { source: side(source, 0), target: side(target, 1), names: key.map((_, at) => `k${at}`) }
}

const sameKey = ({ names }: Keyed, a: string, b: string) =>
  names.map((name) => `${a}.${name} IS NOT DISTINCT FROM ${b}.${name}`).join(' AND ')

function countsSql({ source, target, names }: Keyed): string {
  return `SELECT ${names}, count_if(in_source)::BIGINT AS sources, count_if(NOT in_source)::BIGINT AS targets
    FROM (SELECT ${names}, true AS in_source FROM ${source} UNION ALL SELECT ${names}, false FROM ${target})
    GROUP BY ${names}`
}

/** The first keys of a kind, so the same ones each time. */
function sampleSql(keys: string[], kind: string, counts: string, condition: string, limit: number): string {
  const fields = keys.map((key, at) => `k${at}: ${key}`)
  return `coalesce(min({kind: '${kind}', ${fields}, ${counts}}, ${limit}) FILTER (${condition}), [])`
}

function censusSql(keyed: Keyed, hasKey: boolean): string {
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

/** A key that is there twice counts as that alone: which of its rows would be the one to compare? */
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

function samplesSql(keyed: Keyed, samples: string, pairs: Pair[], sameValues: string[]): string {
  const rowsOf = (side: 'source' | 'target') => `(
    SELECT DISTINCT ON (${keyed.names}) * FROM ${keyed[side]} r SEMI JOIN samples ON ${sameKey(keyed, 'r', 'samples')}
    ORDER BY ALL)`
  const cells = pairs.flatMap(({ source, target }, at) => [
    `${source.sql} AS s${at}`,
    `${target.sql} AS t${at}`,
  ])
  const flags = sameValues.map((same, at) => `${same} AS same${at}`)
  return `WITH samples AS ${samples}
    SELECT kind, sources, targets, ${[...cells, ...flags]} FROM samples
    LEFT JOIN ${rowsOf('source')} s ON ${sameKey(keyed, 's', 'samples')}
    LEFT JOIN ${rowsOf('target')} t ON ${sameKey(keyed, 't', 'samples')}
    ORDER BY list_position(['missing', 'extra', 'changed'], kind), ${keyed.names.map((name) => `samples.${name}`)}`
}

function toFinding(row: Row, key: Pair[], values: Pair[], hasKey: boolean): Finding {
  const kind = row.kind as 'missing' | 'extra' | 'changed' | 'duplicate'
  const count = { source: Number(row.sources), target: Number(row.targets) }
  const cell = ({ name, source, target }: Pair, at: number) => ({
    name,
    source: shownValue(row[`s${at}`], source),
    target: shownValue(row[`t${at}`], target),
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
