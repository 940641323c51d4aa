import type { ColumnType } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'

/** A struct's fields, a list's element, or a map's key and value. */
export function partsOf(type: ColumnType): { name: string; type: ColumnType }[] {
  if (type.kind === 'array') return [{ name: 'element', type: type.element }]
  if (type.kind !== 'map') return type.kind === 'struct' ? type.fields : []
  return [
    { name: 'key', type: type.key },
    { name: 'value', type: type.value },
  ]
}

/** SQL for the nested value `sql` with each of its parts changed. `depth` keeps the lambdas' names apart. */
export function mapParts(
  sql: string,
  type: ColumnType,
  depth: number,
  change: (part: string, at: number) => string,
): string {
  const item = `item${depth}`
  const struct = (of: string) => {
    const fields = partsOf(type).map(
      ({ name }, at) => `${quoteName(name)} := ${change(`struct_extract_at(${of}, ${at + 1})`, at)}`,
    )
    return `struct_pack(${fields.join(', ')})`
  }
  if (type.kind === 'array') return `list_transform(${sql}, lambda ${item}: ${change(item, 0)})`
  if (type.kind === 'struct') return `CASE WHEN ${sql} IS NOT NULL THEN ${struct(sql)} END`
  return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: ${struct(item)}))`
}
