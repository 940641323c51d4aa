import type { DuckDBType } from '@duckdb/node-api'
import { duckdb } from '../../clients/duckdb/library.js'
import { nestedType } from '../../clients/duckdb/nested.js'
import { columnTypeOf } from '../../clients/duckdb/types.js'
import type { ColumnType } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'

/** A column of a Parquet file, or a part of one. */
export interface ParquetField {
  name: string
  /** The dotted names from the column down to this field, in lower case. It matches fields across files. */
  path: string
  id?: number
  type: ColumnType
  /** A struct's fields, a list's `element`, or a map's `key` and `value`. */
  parts: ParquetField[]
  /** A struct of one field, which DuckDB reads as that field alone. */
  unwrapped?: boolean
  int96?: boolean
}

/** The type of a column that is all NULL in one file, and may have any type in the others. */
export const nullType: ColumnType = { kind: 'other', name: 'null' }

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

type FieldShape = Omit<ParquetField, 'path' | 'parts'> & { parts: FieldShape[] }
type Node = SchemaRow & { children: Node[] }

/** `types` are those that DuckDB reads the columns in. */
export function parquetFields(rows: SchemaRow[], types: DuckDBType[]): ParquetField[] {
  const { children } = takeNode(rows)
  return types.map((type, index) => withPaths(fieldOf(children[index] as Node, type)))
}

function withPaths(field: FieldShape, parent = ''): ParquetField {
  const path = parent + quoteName(field.name.toLowerCase())
  return { ...field, path, parts: field.parts.map((part) => withPaths(part, `${path}.`)) }
}

function takeNode(rows: SchemaRow[]): Node {
  const row = rows.shift() as SchemaRow
  return { ...row, children: Array.from({ length: row.count ?? 0 }, () => takeNode(rows)) }
}

function fieldOf(node: Node, read: DuckDBType, name = node.name): FieldShape {
  const field = (type: ColumnType, ...parts: FieldShape[]) => ({
    name,
    id: node.id ?? undefined,
    type,
    parts,
  })
  const typeIds = duckdb().DuckDBTypeId
  switch (read.typeId) {
    case typeIds.LIST: {
      const element = elementOf(node, read.valueType)
      return field(nestedType('array', [element]), element)
    }
    case typeIds.MAP: {
      const [keyNode, valueNode] = (node.repeated ? node : node.children[0])?.children ?? []
      const key = fieldOf(keyNode as Node, read.keyType, 'key')
      const value = fieldOf(valueNode as Node, read.valueType, 'value')
      return field(nestedType('map', [key, value]), key, value)
    }
    case typeIds.STRUCT: {
      const parts = read.entryTypes.map((type, index) => fieldOf(node.children[index] as Node, type))
      return field(nestedType('struct', parts), ...parts)
    }
    default:
      return { ...field(scalarType(node, read)), int96: node.physical === 'INT96' }
  }
}

/** Older writers leave out one or both of the two groups around a list's element. */
function elementOf(list: Node, read: DuckDBType): FieldShape {
  const repeated = list.repeated ? list : (list.children[0] as Node)
  const [only, ...others] = repeated.children
  const isWrapper = repeated !== list && others.length === 0 && !/^array$|_tuple$/.test(repeated.name)
  if (only && isWrapper) return fieldOf(only, read, 'element')
  const isCollection = /^(LIST|MAP)/.test(repeated.logical[0] ?? '')
  if (!only || others.length > 0 || isCollection)
    return fieldOf({ ...repeated, repeated: false }, read, 'element')
  const part = fieldOf(only, read)
  const type = nestedType('struct', [part])
  return { name: 'element', id: repeated.id ?? undefined, type, parts: [part], unwrapped: true }
}

/** A field without parts. `some` gives SQL for whether any of its values in a row meets a condition. */
interface Leaf {
  field: ParquetField
  some(condition: (value: string) => string): string
}

/** `sql` is the field's value as DuckDB reads it. */
export function leavesOf(field: ParquetField, sql: string, depth = 0): Leaf[] {
  if (field.parts.length === 0) return [{ field, some: (condition) => condition(sql) }]
  const item = `item${depth}`
  return field.parts.flatMap((part, at) => {
    if (field.type.kind === 'struct')
      return leavesOf(part, field.unwrapped ? sql : `struct_extract_at(${sql}, ${at + 1})`, depth)
    const list = field.type.kind === 'array' ? sql : `map_${part.name}s(${sql})`
    return leavesOf(part, item, depth + 1).map(
      ({ field, some }): Leaf => ({
        field,
        some: (condition) => `list_bool_or(list_transform(${list}, lambda ${item}: ${some(condition)}))`,
      }),
    )
  })
}

function scalarType({ physical, precision, logical: [, logical] }: Node, read: DuckDBType): ColumnType {
  const typeIds = duckdb().DuckDBTypeId
  if (logical === 'NullType()') return nullType
  // Spark's default for an instant. DuckDB reads it as a timestamp without a time zone.
  if (physical === 'INT96') return { kind: 'timestamp', precision: 6, zoned: true }
  // DuckDB would round it to a double.
  if (precision && read.typeId === typeIds.DOUBLE && physical !== 'DOUBLE') {
    return { kind: 'other', name: `decimal of ${precision} digits` }
  }
  // DuckDB would cut it to microseconds.
  if (read.typeId === typeIds.TIME_TZ && logical?.includes('NanoSeconds')) {
    return { kind: 'other', name: 'time of nanoseconds in UTC' }
  }
  return columnTypeOf(read)
}
