import { parseMoment } from '../../model/moments.js'
import type { ColumnType, TableSchema } from '../../model/schema.js'
import { quoteName, quoteText } from '../../model/sql.js'
import type { Row, Value } from '../../model/values.js'
import { toPostgresText } from '../../values/postgres-text.js'

/** Tests each column against its own list of values. That can use an index, but may match other rows too. */
export function keyCondition({ columns }: TableSchema, keys: Row[]): string {
  if (keys.length === 0) return 'false'
  const conditions = columns.flatMap(({ name, type }) => {
    const values = keys.map((key) => key[name] ?? null)
    if (!values.every((value) => canLookUp(type, value))) return []
    const list = quoteText(String(toPostgresText(values)))
    return [`${quoteName(name)} = ANY (${list}${type.kind === 'integer' ? '::bigint[]' : ''})`]
  })
  return conditions.join(' AND ') || 'true'
}

/** The keys may be another store's, so only values that surely mean the same here narrow the scan. */
function canLookUp(type: ColumnType, value: Value): boolean {
  switch (type.kind) {
    case 'integer':
      return typeof value === 'bigint' ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value)
    case 'uuid':
      return typeof value === 'string' && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value)
    case 'text':
      return typeof value === 'string' && !value.includes('\0')
    case 'decimal':
      return typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value)
    case 'date':
    case 'timestamp':
      return (
        typeof value === 'string' &&
        /^[1-9]\d{3}-[\d-]{5}(T[\d:.]+Z?)?$/.test(value) &&
        parseMoment(value) !== undefined
      )
    case 'binary':
      return value instanceof Uint8Array
    default:
      return false
  }
}
