// A join copies a value several times, and so do a finding and each report. A very long value therefore goes
// through them as its start, its size and a digest.
import type { ColumnType } from '../model/schema.js'
import type { Value } from '../model/values.js'
import { canonicalSql, comparableSql, sameSql } from './canonical-sql.js'
import type { DiffEngine } from './engine.js'
import { type Field, type FieldPair, shownValue } from './fields.js'
import type { Rows, Selection } from './selection.js'

/** In bytes. */
export const longValue = 8 * 2 ** 20
/** In characters or bytes: how much of a long value a finding shows. */
const shown = 1000
const signal = 'vitest-cdc: a long value'

const isText = ({ postgresText, held }: Field) => postgresText || held.kind === 'text' || held.kind === 'json'
const isBytes = ({ postgresText, held }: Field) => !postgresText && held.kind === 'binary'
export const mayBeLong = ({ kind }: ColumnType) => ['text', 'json', 'binary', 'array', 'other'].includes(kind)

/** Undefined for a field that is never long. */
function sizeSql(field: Field): string | undefined {
  if (isBytes(field)) return `octet_length(${field.sql})`
  return isText(field) && mayBeLong(field.held) ? `strlen(${field.sql}::VARCHAR)` : undefined
}

const hasLongSide = ({ source, target, tolerance }: FieldPair) =>
  !tolerance && (sizeSql(source) ?? sizeSql(target)) !== undefined

/** The field's value, or an error for `metLongValue`. Looking for such values beforehand would cost a scan. */
export function unlessLong(pair: FieldPair, side: keyof Rows): string {
  const { sql } = pair[side]
  const size = hasLongSide(pair) && sizeSql(pair[side])
  return size ? `CASE WHEN ${size} > ${longValue} THEN error('${signal}') ELSE ${sql} END` : sql
}

export const metLongValue = (error: unknown) => error instanceof Error && error.message.includes(signal)

/** Whether a finding has only the start of this value, by which no row can be looked up. */
export const isAbridged = (text: string) => /… \([\d,]+ bytes, SHA-256 [\da-f]{64}\)$/.test(text.slice(-120))

/** How the join compares and shows the values of a selection. */
export interface Cells {
  comparable(pair: FieldPair): [source: string, target: string]
  same(pair: FieldPair): string
  show(cell: Value | undefined, pair: FieldPair, side: keyof Rows): Value
}

export function plainCells(engine: DiffEngine): Cells {
  return {
    comparable: (pair) => comparableSql(engine, pair),
    same: (pair) => sameSql(engine, pair),
    show: (cell, pair, side) => shownValue(cell, pair[side]),
  }
}

/** `whole` are the columns whose values must stay as they are. */
export interface Abridging {
  whole: string[]
  /** Digest long texts as they are spelt. That is cheaper, and can show only that rows are equal. */
  asSpelt: boolean
}

/** Whether `asSpelt` changes any digest. Other kinds of text are mostly their own canonical form. */
export const hasSpellings = ({ pairs }: Selection) => pairs.some(isSpelt)

function isSpelt(pair: FieldPair): boolean {
  const { type, encoding } = pair.source.reading
  return hasLongSide(pair) && isText(pair.source) && isText(pair.target) && !encoding && type.kind !== 'text'
}

/** Copies each side in turn, with a struct of the value, its size and its digest for each one that may be long. */
export async function abridged(
  engine: DiffEngine,
  selection: Selection,
  { whole, asSpelt }: Abridging,
): Promise<{ rows: Selection; cells: Cells }> {
  const isPacked = (pair: FieldPair) => hasLongSide(pair) && !whole.includes(pair.name)

  function digestSql(pair: FieldPair, side: keyof Rows): string {
    const field = pair[side]
    const { type, encoding } = field.reading
    if (asSpelt && isSpelt(pair)) return `sha256(${field.sql}::VARCHAR)`
    const areBytes = type.kind === 'binary' && !encoding && isBytes(pair.source) && isBytes(pair.target)
    return `sha256(${areBytes ? field.sql : canonicalSql(engine, field)})`
  }
  function packedSql(pair: FieldPair, side: keyof Rows): string {
    const field = pair[side]
    const size = sizeSql(field)
    const ifLong = (sql: string, otherwise = 'NULL') =>
      `CASE WHEN ${size} > ${longValue} THEN ${sql} ELSE ${otherwise} END`
    if (!size) return `{value: ${field.sql}, size: NULL::BIGINT, digest: NULL::VARCHAR}`
    const value = isBytes(field) ? field.sql : `${field.sql}::VARCHAR`
    const start = isBytes(field) ? `${value}[:${shown}]` : `left(${value}, ${shown})`
    return `{value: ${ifLong(start, value)}, size: ${size}, digest: ${ifLong(digestSql(pair, side))}}`
  }
  function keep(side: keyof Rows): Promise<string> {
    const columns = selection.pairs.map(
      (pair, at) => `${isPacked(pair) ? packedSql(pair, side) : pair[side].sql} AS ${side}${at}`,
    )
    return engine.keep(`SELECT ${columns.join(', ')} FROM ${selection[side]}`)
  }
  const kept = { source: await keep('source'), target: await keep('target') }
  const withSql = (pair: FieldPair, sql: (side: keyof Rows) => string): FieldPair => ({
    ...pair,
    source: { ...pair.source, sql: sql('source') },
    target: { ...pair.target, sql: sql('target') },
  })
  const pairs = selection.pairs.map((pair, at) => withSql(pair, (side) => `${side}${at}`))

  const plain = plainCells(engine)
  const unpacked = (pair: FieldPair) => withSql(pair, (side) => `${pair[side].sql}['value']`)
  // A short value may equal a long one, as with JSON that has spaces on one side.
  const digest = (pair: FieldPair, side: keyof Rows) =>
    `coalesce(${pair[side].sql}['digest'], ${digestSql(unpacked(pair), side)})`
  const cells: Cells = {
    comparable: (pair) =>
      isPacked(pair) ? [digest(pair, 'source'), digest(pair, 'target')] : plain.comparable(pair),
    same(pair) {
      if (!isPacked(pair)) return plain.same(pair)
      return `CASE WHEN ${pair.source.sql}['digest'] IS NULL AND ${pair.target.sql}['digest'] IS NULL
        THEN ${plain.same(unpacked(pair))} ELSE ${cells.comparable(pair).join(' IS NOT DISTINCT FROM ')} END`
    },
    show(cell, pair, side) {
      if (!isPacked(pair) || !cell) return plain.show(cell, pair, side)
      const { value, size, digest } = cell as Record<string, Value>
      if (!digest) return plain.show(value, pair, side)
      const start = value instanceof Uint8Array ? `\\x${Buffer.from(value).toString('hex')}` : value
      return `${start}… (${Number(size).toLocaleString('en')} bytes, SHA-256 ${digest})`
    },
  }
  return { rows: { ...selection, ...kept, parts: [kept], pairs }, cells }
}
