import { queryRows } from '../clients/duckdb/values.js'
import type { Finding } from '../model/results.js'
import type { Column } from '../model/schema.js'
import type { Row } from '../model/values.js'
import { canonicalSql } from './canonical-sql.js'
import type { DiffEngine } from './engine.js'
import { type FieldPair, shownValue } from './fields.js'
import { findingsPerKind } from './join.js'
import { type Needles, needlesOf } from './needles.js'
import type { PlannedColumn } from './plan.js'
import type { Selection } from './selection.js'

type Masked = PlannedColumn & { source: Column }

/** The target's columns to search, and the key by which a finding names its row. */
interface Searched {
  columns: Column[]
  key: FieldPair[]
}

/** The target is read once for each batch of clear values, which bounds the memory. */
const batchValues = 250_000

/** Looks for the column's clear values in every column and row of the target, deleted rows too. */
export async function findUnmasked(
  engine: DiffEngine,
  selection: Selection,
  masked: Masked,
  target: Searched,
): Promise<Finding[]> {
  const { type } = masked.source
  const text = canonicalSql(engine, { ...selection.sides.source.stored(masked.source), rules: { type } })
  const clear = await engine.materialize(
    `FROM (SELECT DISTINCT ${text} AS value FROM ${selection.source}) WHERE value <> '' ORDER BY value`,
  )
  for (let from = 0; ; from += batchValues) {
    const rows = await engine.all(`FROM ${clear} WHERE rowid >= ${from} AND rowid < ${from + batchValues}`)
    if (rows.length === 0) return []
    const values = rows.flatMap(({ value }) => notationsOf(String(value), masked.source))
    const findings = await search(engine, selection, masked, target, needlesOf(values))
    if (findings.length > 0) return findings
  }
}

/** A failure must not publish what the mask was to hide. */
export function withoutValuesOf(name: string, finding: Finding): Finding {
  const hidden = '(clear value withheld)'
  const { key, columns } = finding
  return {
    ...finding,
    ...(key && Object.hasOwn(key, name) && finding.kind !== 'missing' && { key: { ...key, [name]: hidden } }),
    ...(finding.kind === 'changed' && {
      columns: columns?.map((cell) => (cell.name === name ? { ...cell, target: hidden } : cell)),
    }),
  }
}

async function search(
  engine: DiffEngine,
  { sides }: Selection,
  masked: Masked,
  { columns, key }: Searched,
  needles: Needles,
): Promise<Finding[]> {
  const own = { type: masked.source.type, encoding: masked.options.encoding, encoded: true }
  const cells = columns.map((column, at) => {
    const rules = column === masked.target ? own : { type: column.type }
    return `${canonicalSql(engine, { ...sides.target.stored(column), rules })} AS c${at}`
  })
  const keys = key.map((pair, at) => `${pair.target.sql} AS k${at}`)
  const keyOf = (row: Row) =>
    Object.fromEntries(key.map((pair, at) => [pair.name, shownValue(row[`k${at}`], pair.target)]))

  const findings: Finding[] = []
  const sql = `SELECT ${[...keys, ...cells].join(', ')} FROM ${sides.target.all}`
  for await (const row of queryRows(engine.workspace, sql)) {
    const leaking = columns.find((column, at) => {
      const text = row[`c${at}`]
      if (typeof text !== 'string') return false
      const cell = bytesOf(text, column === masked.target ? masked.source : column)
      const takesShort = column === masked.target || column.type.kind === 'text'
      return (takesShort && needles.has(cell)) || needles.areWithin(cell)
    })
    if (!leaking) continue
    const detail = `The target's column '${leaking.name}' holds a clear value of '${masked.name}'.`
    findings.push({ kind: 'unmasked', key: key.length > 0 ? keyOf(row) : null, cause: 'unexplained', detail })
    if (findings.length === findingsPerKind) break
  }
  return findings
}

function bytesOf(text: string, { type }: Column): string {
  const isHex = type.kind === 'binary' && text.startsWith('\\x')
  return (isHex ? Buffer.from(text.slice(2), 'hex') : Buffer.from(text)).toString('latin1')
}

/** The value as it is, and as it would stand within JSON. */
function notationsOf(text: string, column: Column): string[] {
  const bytes = bytesOf(text, column)
  if (column.type.kind === 'binary') {
    return bytes ? [bytes, text.slice(2), Buffer.from(bytes, 'latin1').toString('base64')] : []
  }
  const escaped = JSON.stringify(text).slice(1, -1)
  const ascii = escaped.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  return ascii === text ? [bytes] : [bytes, bytesOf(escaped, column), ascii]
}
