import type { ColumnType } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'

type Part = { name: string; type: ColumnType }

/** A struct's fields, a list's element, or a map's key and value. */
export function partsOf(type: ColumnType): Part[] {
  if (type.kind === 'array') return [{ name: 'element', type: type.element }]
  if (type.kind !== 'map') return type.kind === 'struct' ? type.fields : []
  return [
    { name: 'key', type: type.key },
    { name: 'value', type: type.value },
  ]
}

/** The type of a list, map or struct with these parts. */
export function nestedType(kind: ColumnType['kind'], parts: Part[]): ColumnType {
  const [first, second] = parts.map(({ type }) => type) as [ColumnType, ColumnType]
  if (kind === 'array') return { kind, element: first }
  if (kind === 'map') return { kind, key: first, value: second }
  return { kind: 'struct', fields: parts.map(({ name, type }) => ({ name, type })) }
}

/**
 * SQL that rebuilds the nested value `sql` as `type`, with `change` applied to each part. `depth` keeps the names
 * of nested lambdas apart. `sourceOf` gives a field's position in `sql`, where that is not its position in `type`.
 */
export function mapParts(
  sql: string,
  type: ColumnType,
  depth: number,
  change: (part: string, at: number) => string,
  sourceOf = (at: number) => at,
): string {
  const item = `item${depth}`
  const struct = (of: string) => {
    const fields = partsOf(type).map(
      ({ name }, at) =>
        `${quoteName(name)} := ${change(`struct_extract_at(${of}, ${sourceOf(at) + 1})`, at)}`,
    )
    return `struct_pack(${fields.join(', ')})`
  }
  if (type.kind === 'array') return `list_transform(${sql}, lambda ${item}: ${change(item, 0)})`
  if (type.kind === 'struct') return `CASE WHEN ${sql} IS NOT NULL THEN ${struct(sql)} END`
  return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: ${struct(item)}))`
}
