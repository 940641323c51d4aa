import type { DuckDBType } from '@duckdb/node-api'
import type { ColumnType } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'
import { mapParts } from '../duckdb/nested.js'
import { typeIds } from '../duckdb/type-ids.js'
import { columnTypeOf } from '../duckdb/types.js'

/** A column of a Parquet file, or a part of one. */
export interface ParquetField {
  name: string
  id?: number
  type: ColumnType
  /** A struct's fields, a list's `element`, or a map's `key` and `value`. */
  parts: ParquetField[]
  /** A struct of one field, which DuckDB reads as that field alone. */
  unwrapped?: boolean
}

/** A row of DuckDB's `parquet_schema`, which lists the nodes depth first. */
export interface SchemaRow {
  name: string
  id: number | null
  precision: number | null
  physical: string | null
  repeated: boolean | null
  count: number | null
  logical: (string | null)[]
}

type Node = SchemaRow & { children: Node[] }

/** `types` are those that DuckDB reads the columns in. */
export function parquetFields(rows: SchemaRow[], types: DuckDBType[]): ParquetField[] {
  const { children } = takeNode(rows)
  return types.map((type, index) => fieldOf(children[index] as Node, type))
}

function takeNode(rows: SchemaRow[]): Node {
  const row = rows.shift() as SchemaRow
  return { ...row, children: Array.from({ length: row.count ?? 0 }, () => takeNode(rows)) }
}

function fieldOf(node: Node, read: DuckDBType, name = node.name): ParquetField {
  const field = (type: ColumnType, ...parts: ParquetField[]) => ({
    name,
    id: node.id ?? undefined,
    type,
    parts,
  })
  switch (read.typeId) {
    case typeIds.LIST: {
      const element = elementOf(node, read.valueType)
      return field({ kind: 'array', element: element.type }, element)
    }
    case typeIds.MAP: {
      const [keyNode, valueNode] = (node.repeated ? node : node.children[0])?.children ?? []
      const key = fieldOf(keyNode as Node, read.keyType, 'key')
      const value = fieldOf(valueNode as Node, read.valueType, 'value')
      return field({ kind: 'map', key: key.type, value: value.type }, key, value)
    }
    case typeIds.STRUCT: {
      const parts = read.entryTypes.map((type, index) => fieldOf(node.children[index] as Node, type))
      return field({ kind: 'struct', fields: parts.map(({ name, type }) => ({ name, type })) }, ...parts)
    }
    default:
      return field(scalarType(node, read))
  }
}

/** Older writers leave out one or both of the two groups around a list's element. */
function elementOf(list: Node, read: DuckDBType): ParquetField {
  const repeated = list.repeated ? list : (list.children[0] as Node)
  const [only, ...others] = repeated.children
  const isWrapper = repeated !== list && others.length === 0 && !/^array$|_tuple$/.test(repeated.name)
  if (only && isWrapper) return fieldOf(only, read, 'element')
  const isCollection = /^(LIST|MAP)/.test(repeated.logical[0] ?? '')
  if (!only || others.length > 0 || isCollection)
    return fieldOf({ ...repeated, repeated: false }, read, 'element')
  const part = fieldOf(only, read)
  const type: ColumnType = { kind: 'struct', fields: [{ name: part.name, type: part.type }] }
  return { name: 'element', id: repeated.id ?? undefined, type, parts: [part], unwrapped: true }
}

/** `sql`, a value as DuckDB reads it, in the field's own shape. */
export function rewrapped(sql: string, field: ParquetField, depth = 0): string {
  const needs = ({ unwrapped, parts }: ParquetField): boolean => unwrapped || parts.some(needs)
  if (!needs(field)) return sql
  const part = (value: string, at: number) => rewrapped(value, field.parts[at] as ParquetField, depth + 1)
  if (field.unwrapped) return `struct_pack(${quoteName(field.parts[0]?.name ?? '')} := ${part(sql, 0)})`
  return mapParts(sql, field.type, depth, part)
}

function scalarType({ physical, precision }: Node, read: DuckDBType): ColumnType {
  // Spark's default for an instant. DuckDB takes it for a time on the wall.
  if (physical === 'INT96') return { kind: 'timestamp', precision: 6, zoned: true }
  // DuckDB would round it to a double.
  if (precision && read.typeId === typeIds.DOUBLE && physical !== 'DOUBLE') {
    return { kind: 'other', name: `decimal of ${precision} digits` }
  }
  return columnTypeOf(read)
}
