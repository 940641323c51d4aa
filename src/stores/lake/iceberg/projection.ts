import { mapParts } from '../../../clients/duckdb/nested.js'
import type { ParquetField } from '../../../formats/parquet/fields.js'
import type { NameMapping } from './metadata.js'
import type { IcebergField } from './schema.js'

export function withMappedIds<T extends ParquetField>(fields: T[], mapping: NameMapping = []): T[] {
  return fields.map((field) => {
    const mapped = mapping.find(({ names }) => names.includes(field.name))
    return { ...field, id: mapped?.['field-id'], parts: withMappedIds(field.parts, mapped?.fields) }
  })
}

/** Reshapes `sql`, a value of `stored`, so that each part of it is found by id and has its current name. */
export function project(sql: string, stored: ParquetField, wanted: IcebergField): string {
  if (stored.type.kind !== wanted.type.kind || wanted.parts.length === 0) return sql
  // A list has one part, whatever its id.
  const sourceOf = (at: number) =>
    wanted.type.kind === 'array' ? 0 : stored.parts.findIndex(({ id }) => id === wanted.parts[at]?.id)
  const part = (value: string, at: number) => {
    const found = stored.parts[sourceOf(at)]
    return found ? project(value, found, wanted.parts[at] as IcebergField) : 'NULL'
  }
  return mapParts(sql, wanted.type, wanted.id, part, sourceOf)
}
