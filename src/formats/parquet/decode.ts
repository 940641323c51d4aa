import { mapParts, nestedType } from '../../clients/duckdb/nested.js'
import type { ColumnType } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'
import { type LegacyCalendar, rebasedDate, rebasedTimestamp } from './calendar.js'
import type { ParquetField } from './fields.js'
import { type Int96Form, microsOf, withNanos } from './int96.js'

/** The corrections that a file's dates and timestamps need after DuckDB has read them. */
export interface Decoding {
  calendar?: LegacyCalendar
  /** By the fields' paths. If there are any, every INT96 is read as a struct. */
  forms: Map<string, Int96Form>
}

/** SQL that corrects the value `sql`: its calendar, its INT96 nanoseconds, and any struct that DuckDB unwrapped. */
export function decoded(sql: string, field: ParquetField, decoding: Decoding, depth = 0): string {
  if (field.parts.length === 0) return decodedScalar(sql, field, decoding)
  const part = (value: string, at: number) =>
    decoded(value, field.parts[at] as ParquetField, decoding, depth + 1)
  if (field.unwrapped) return `struct_pack(${quoteName(field.parts[0]?.name ?? '')} := ${part(sql, 0)})`
  return field.parts.some((_, at) => part(sql, at) !== sql) ? mapParts(sql, field.type, depth, part) : sql
}

function decodedScalar(
  sql: string,
  { type, int96, path }: ParquetField,
  { calendar, forms }: Decoding,
): string {
  if (type.kind === 'date') return calendar?.dateTime ? rebasedDate(sql) : sql
  if (!int96) {
    // Spark does not rebase timestamps without a time zone, nor those in nanoseconds.
    const isLegacy = calendar?.dateTime && type.kind === 'timestamp' && type.zoned && type.precision <= 6
    return isLegacy ? `(${rebasedTimestamp(`${sql}::TIMESTAMP`, calendar.zone)})::TIMESTAMPTZ` : sql
  }
  const micros = forms.size > 0 ? microsOf(sql) : sql
  const rebased = calendar?.int96 ? rebasedTimestamp(micros, calendar.zone) : micros
  const form = forms.get(path)
  return form ? withNanos(rebased, sql, form) : rebased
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
