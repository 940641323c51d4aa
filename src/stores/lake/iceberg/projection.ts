import type { ParquetField } from '../../../formats/parquet/fields.js'
import { quoteName } from '../../../model/sql.js'
import type { NameMapping } from './metadata.js'
import type { IcebergField } from './schema.js'

export function withMappedIds<T extends ParquetField>(fields: T[], mapping: NameMapping = []): T[] {
  return fields.map((field) => {
    const mapped = mapping.find(({ names }) => names.includes(field.name))
    return { ...field, id: mapped?.['field-id'], parts: withMappedIds(field.parts, mapped?.fields) }
  })
}

/** Reshapes `sql`, a value of `stored`, so that each part of it is found by id and has today's name. */
export function project(sql: string, stored: ParquetField, wanted: IcebergField): string {
  if (stored.type.kind !== wanted.type.kind || wanted.parts.length === 0) return sql
  const item = `item${wanted.id}`
  const struct = (of: string) => {
    const values = wanted.parts.map((part) => {
      const at = stored.parts.findIndex(({ id }) => id === part.id)
      const found = stored.parts[at]
      return `${quoteName(part.name)} := ${found ? project(`struct_extract_at(${of}, ${at + 1})`, found, part) : 'NULL'}`
    })
    return `struct_pack(${values.join(', ')})`
  }
  switch (wanted.type.kind) {
    case 'array':
      return `list_transform(${sql}, lambda ${item}: ${project(item, stored.parts[0] as ParquetField, wanted.parts[0] as IcebergField)})`
    case 'map':
      return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: ${struct(item)}))`
    default:
      return `CASE WHEN ${sql} IS NOT NULL THEN ${struct(sql)} END`
  }
}
