import type { ColumnType } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'
import { type LegacyCalendar, rebasedDate, rebasedTimestamp } from './calendar.js'
import { nestedType, type ParquetField } from './fields.js'
import { flooredMicros, type Int96Form, withNanos } from './int96.js'

/** What a file's values mean, beyond what DuckDB makes of them. */
export interface Decoding {
  calendar?: LegacyCalendar
  /** By the fields' paths. */
  forms: Map<string, Int96Form>
}

/** A value as DuckDB reads it, and as it reads it with each INT96 as a struct. */
interface Read {
  sql: string
  struct: string
}

const inBoth = ({ sql, struct }: Read, change: (value: string) => string): Read => ({
  sql: change(sql),
  struct: change(struct),
})

/** SQL for the value that the writer meant, in the field's own shape. */
export function decoded(read: Read, field: ParquetField, decoding: Decoding, depth = 0): string {
  const { sql } = read
  if (field.parts.length === 0) return decodedScalar(read, field, decoding)
  const part = (value: Read, at: number) =>
    decoded(value, field.parts[at] as ParquetField, decoding, depth + 1)
  if (field.unwrapped) return `struct_pack(${quoteName(field.parts[0]?.name ?? '')} := ${part(read, 0)})`

  if (field.parts.every((_, at) => part(read, at) === sql)) return sql

  const [item, index] = [`item${depth}`, `index${depth}`]
  const each = (of: Read, change: (value: Read) => string) =>
    `list_transform(${of.sql}, lambda ${item}, ${index}: ${change({ sql: item, struct: `${of.struct}[${index}]` })})`
  const fields = (of: Read) => {
    const values = field.parts.map(
      ({ name }, at) =>
        `${quoteName(name)} := ${part(
          inBoth(of, (value) => `struct_extract_at(${value}, ${at + 1})`),
          at,
        )}`,
    )
    return `struct_pack(${values.join(', ')})`
  }
  if (field.type.kind === 'array') return each(read, (value) => part(value, 0))
  if (field.type.kind === 'struct') return `CASE WHEN ${sql} IS NOT NULL THEN ${fields(read)} END`
  return `map_from_entries(${each(
    inBoth(read, (value) => `map_entries(${value})`),
    fields,
  )})`
}

function decodedScalar(
  { sql, struct }: Read,
  { type, int96, path }: ParquetField,
  { calendar, forms }: Decoding,
): string {
  if (type.kind === 'date') return calendar?.dateTime ? rebasedDate(sql) : sql
  if (!int96) {
    // Spark rebases neither a time on the wall nor nanoseconds.
    const isLegacy = calendar?.dateTime && type.kind === 'timestamp' && type.zoned && type.precision <= 6
    return isLegacy ? `(${rebasedTimestamp(`${sql}::TIMESTAMP`, calendar.zone)})::TIMESTAMPTZ` : sql
  }
  const rebased = (micros: string) => (calendar?.int96 ? rebasedTimestamp(micros, calendar.zone) : micros)
  const form = forms.get(path)
  return form ? withNanos(rebased(flooredMicros(sql, struct)), struct, form) : rebased(sql)
}

const formTypes: Record<Int96Form, ColumnType> = {
  nanos: { kind: 'timestamp', precision: 9, zoned: true },
  text: { kind: 'text' },
}

/** The field, with the types that `decoded` gives. */
export function inForms<Field extends ParquetField>(field: Field, forms: Decoding['forms']): Field {
  const form = field.int96 && forms.get(field.path)
  if (form) return { ...field, type: formTypes[form] }
  const parts = field.parts.map((part) => inForms(part, forms))
  return parts.length > 0 ? { ...field, parts, type: nestedType(field.type.kind, parts) } : field
}
