import type { Finding } from '../model/results.js'
import type { Column } from '../model/schema.js'
import { canonicalSql } from './canonical-sql.js'
import type { Engine } from './engine.js'
import type { Field, Pair } from './fields.js'
import { findingsPerKind, shownValue } from './join.js'
import type { PlannedColumn } from './plan.js'
import type { Selection } from './selection.js'

// Short values turn up by chance. Under `word` bytes, one counts only as a whole cell of text or of its own column;
// under `distinctive`, also as a word within any cell; from there on, anywhere.
const word = 6
const distinctive = 12

/** Looks for the column's clear values in every column and row of the target, deleted rows too. */
export async function findUnmasked(
  engine: Engine,
  { source, sides }: Selection,
  masked: PlannedColumn & { source: Column },
  target: { columns: Column[]; key: Pair[] },
): Promise<Finding[]> {
  const asHeld = (stored: Omit<Field, 'reading'>): Field => ({ ...stored, reading: { type: stored.held } })
  const clearText = canonicalSql(engine, asHeld(sides.source.stored(masked.source)))
  const cells = target.columns.map((column, at) => {
    const field = asHeld(sides.target.stored(column))
    const isOwn = column === masked.target
    const text = canonicalSql(engine, isOwn ? { ...field, reading: { type: masked.source.type } } : field)
    const bytes = column.type.kind === 'binary' && !isOwn ? `unhex(${text}[3:])` : `encode(${text})`
    return `{place: ${at}, cell: ${bytes}, takes_short: ${isOwn || column.type.kind === 'text'}}`
  })
  const keys = target.key.map((pair, at) => `${pair.target.sql} AS k${at}, `).join('')
  const isLetter = (position: string) =>
    `regexp_matches(hex(cell[${position}:${position}]), '^(3[0-9]|[46][1-9A-F]|[57][0-9A])$')`

  const rows = await engine.all(`
    WITH clear AS (SELECT DISTINCT encode(${clearText}) AS value FROM ${source} WHERE ${clearText} <> ''),
    cells AS (SELECT ${keys} unnest([${cells}], recursive := true) FROM ${sides.target.all}),
    shapes AS (SELECT DISTINCT value[1:${word}] AS head, octet_length(value) AS size FROM clear WHERE size >= ${word}),
    starts AS (SELECT *, unnest(range(1, octet_length(cell) - ${word - 2})) AS start FROM cells),
    leaks AS (
      SELECT * EXCLUDE (cell) FROM cells WHERE takes_short AND cell IN (FROM clear)
      UNION SELECT starts.* EXCLUDE (cell, start) FROM starts JOIN shapes ON cell[start:start + ${word - 1}] = head
      WHERE cell[start:start + size - 1] IN (FROM clear)
        AND (size >= ${distinctive} OR NOT ((start > 1 AND ${isLetter('start - 1')}) OR ${isLetter('start + size')})))
    FROM leaks ORDER BY ALL LIMIT ${findingsPerKind}`)

  return rows.map((row) => ({
    kind: 'unmasked',
    key: keys
      ? Object.fromEntries(target.key.map((pair, at) => [pair.name, shownValue(row[`k${at}`], pair.target)]))
      : null,
    cause: 'unexplained',
    detail: `The target's column '${target.columns[Number(row.place)]?.name}' holds a clear value of '${masked.name}'.`,
  }))
}
