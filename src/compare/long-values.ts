// A join copies each value several times, and so do a finding and each report. To bound the memory, a very
// long value is replaced by its start, its size and its SHA-256 digest.

import type { ColumnType } from '../model/schema.js'
import type { Value } from '../model/values.js'
import { toPostgresText } from '../values/postgres-text.js'
import { canonicalSql, comparableSql, notDistinct, sameSql } from './canonical-sql.js'
import type { DiffEngine } from './engine.js'
import {
  areBothText,
  type BySide,
  bySide,
  type Field,
  type FieldPair,
  isText,
  type SideName,
  shownValue,
} from './fields.js'
import type { Selection } from './selection.js'

/** In bytes. */
export const longValue = 8 * 2 ** 20
/** In characters or bytes: how much of a long value a finding shows. */
const shown = 1000
const signal = 'vitest-cdc: a long value'

const isBytes = ({ postgresText, storedAs }: Field) => !postgresText && storedAs.kind === 'binary'
export const mayBeLong = ({ kind }: ColumnType) => ['text', 'json', 'binary', 'array', 'other'].includes(kind)

/** Undefined for a field that is never long. */
function sizeSql(field: Field): string | undefined {
  if (isBytes(field)) return `octet_length(${field.sql})`
  return isText(field) && mayBeLong(field.storedAs) ? `strlen(${field.sql}::VARCHAR)` : undefined
}

const hasLongSide = ({ source, target, tolerance }: FieldPair) =>
  !tolerance && (sizeSql(source) ?? sizeSql(target)) !== undefined

/**
 * SQL for the value, which raises an error that `metLongValue` knows if it is long. The join then starts
 * again with digests. Looking for long values beforehand would cost every comparison a scan.
 */
export function unlessLong(pair: FieldPair, side: SideName): string {
  const { sql } = pair[side]
  const size = hasLongSide(pair) && sizeSql(pair[side])
  return size ? `CASE WHEN ${size} > ${longValue} THEN error('${signal}') ELSE ${sql} END` : sql
}

export const metLongValue = (error: unknown) => error instanceof Error && error.message.includes(signal)

/** Whether a finding has only the start of this value, by which no row can be looked up. */
export const isAbridged = (text: string) => /… \([\d,]+ bytes, SHA-256 [\da-f]{64}\)$/.test(text.slice(-120))

/** How the join compares and shows the values of a selection. */
export interface CellComparer {
  comparable(pair: FieldPair): BySide<string>
  same(pair: FieldPair): string
  show(cell: Value | undefined, pair: FieldPair, side: SideName): Value
}

export function plainCells(engine: DiffEngine): CellComparer {
  return {
    comparable: (pair) => comparableSql(engine, pair),
    same: (pair) => sameSql(engine, pair),
    show: (cell, pair, side) => shownValue(cell, pair[side]),
  }
}

/** `whole` are the columns whose values must stay as they are. */
export interface Abridging {
  whole: string[]
  /** Digest long texts as they are stored, not in canonical form. That is cheaper, but can only prove rows equal. */
  asStored: boolean
}

/** Whether `asStored` matters: some long column, such as JSON, can write one value in several ways. */
export const hasOtherNotations = ({ pairs }: Selection) => pairs.some(mayBeNonCanonical)

const mayBeNonCanonical = (pair: FieldPair) =>
  hasLongSide(pair) && areBothText(pair) && pair.source.rules.type.kind !== 'text'

/** Copies each side in turn, with a struct of the value, its size and its digest for each one that may be long. */
export async function abridged(
  engine: DiffEngine,
  selection: Selection,
  { whole, asStored }: Abridging,
): Promise<{ rows: Selection; cells: CellComparer }> {
  const isPacked = (pair: FieldPair) => hasLongSide(pair) && !whole.includes(pair.name)

  function digestSql(pair: FieldPair, side: SideName): string {
    const field = pair[side]
    const { type, encoding } = field.rules
    if (asStored && mayBeNonCanonical(pair)) return `sha256(${field.sql}::VARCHAR)`
    const areBytes = type.kind === 'binary' && !encoding && isBytes(pair.source) && isBytes(pair.target)
    return `sha256(${areBytes ? field.sql : canonicalSql(engine, field)})`
  }
  function packedSql(pair: FieldPair, side: SideName): string {
    const field = pair[side]
    const size = sizeSql(field)
    const ifLong = (sql: string, otherwise = 'NULL') =>
      `CASE WHEN ${size} > ${longValue} THEN ${sql} ELSE ${otherwise} END`
    if (!size) return `{value: ${field.sql}, size: NULL::BIGINT, digest: NULL::VARCHAR}`
    const value = isBytes(field) ? field.sql : `${field.sql}::VARCHAR`
    const start = isBytes(field) ? `${value}[:${shown}]` : `left(${value}, ${shown})`
    return `{value: ${ifLong(start, value)}, size: ${size}, digest: ${ifLong(digestSql(pair, side))}}`
  }
  function copy(side: SideName): Promise<string> {
    const columns = selection.pairs.map(
      (pair, at) => `${isPacked(pair) ? packedSql(pair, side) : pair[side].sql} AS ${side}${at}`,
    )
    return engine.materialize(`SELECT ${columns.join(', ')} FROM ${selection[side]}`)
  }
  const kept = { source: await copy('source'), target: await copy('target') }
  const withSql = (pair: FieldPair, sql: (side: SideName) => string): FieldPair => ({
    ...pair,
    ...bySide((side) => ({ ...pair[side], sql: sql(side) })),
  })
  const pairs = selection.pairs.map((pair, at) => withSql(pair, (side) => `${side}${at}`))

  const plain = plainCells(engine)
  const unpacked = (pair: FieldPair) => withSql(pair, (side) => `${pair[side].sql}['value']`)
  // A short value may equal a long one, as with JSON that has spaces on one side.
  const digest = (pair: FieldPair, side: SideName) =>
    `coalesce(${pair[side].sql}['digest'], ${digestSql(unpacked(pair), side)})`
  const cells: CellComparer = {
    comparable: (pair) => (isPacked(pair) ? bySide((side) => digest(pair, side)) : plain.comparable(pair)),
    same(pair) {
      if (!isPacked(pair)) return plain.same(pair)
      return `CASE WHEN ${pair.source.sql}['digest'] IS NULL AND ${pair.target.sql}['digest'] IS NULL
        THEN ${plain.same(unpacked(pair))} ELSE ${notDistinct(cells.comparable(pair))} END`
    },
    show(cell, pair, side) {
      if (!isPacked(pair) || !cell) return plain.show(cell, pair, side)
      const { value, size, digest } = cell as Record<string, Value>
      if (!digest) return plain.show(value, pair, side)
      const start = value instanceof Uint8Array ? toPostgresText(value) : value
      return `${start}… (${Number(size).toLocaleString('en')} bytes, SHA-256 ${digest})`
    },
  }
  return { rows: { ...selection, ...kept, parts: [kept], pairs }, cells }
}
