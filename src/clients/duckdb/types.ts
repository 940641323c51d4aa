import type { DuckDBType } from '@duckdb/node-api'
import type { ColumnType } from '../../model/schema.js'
import { duckdb } from './library.js'

/** By the name of DuckDB's type id. */
const scalars: Record<string, ColumnType> = {
  BOOLEAN: { kind: 'boolean' },
  TINYINT: { kind: 'integer', bits: 8 },
  SMALLINT: { kind: 'integer', bits: 16 },
  INTEGER: { kind: 'integer', bits: 32 },
  BIGINT: { kind: 'integer', bits: 64 },
  HUGEINT: { kind: 'integer', bits: 128 },
  UTINYINT: { kind: 'integer', bits: 8, unsigned: true },
  USMALLINT: { kind: 'integer', bits: 16, unsigned: true },
  UINTEGER: { kind: 'integer', bits: 32, unsigned: true },
  UBIGINT: { kind: 'integer', bits: 64, unsigned: true },
  UHUGEINT: { kind: 'integer', bits: 128, unsigned: true },
  FLOAT: { kind: 'float', bits: 32 },
  DOUBLE: { kind: 'float', bits: 64 },
  VARCHAR: { kind: 'text' },
  BLOB: { kind: 'binary' },
  BIT: { kind: 'bit', varying: true },
  UUID: { kind: 'uuid' },
  DATE: { kind: 'date' },
  TIME: { kind: 'time', precision: 6, zoned: false },
  TIME_NS: { kind: 'time', precision: 9, zoned: false },
  TIME_TZ: { kind: 'time', precision: 6, zoned: true },
  TIMESTAMP_S: { kind: 'timestamp', precision: 0, zoned: false },
  TIMESTAMP_MS: { kind: 'timestamp', precision: 3, zoned: false },
  TIMESTAMP: { kind: 'timestamp', precision: 6, zoned: false },
  TIMESTAMP_NS: { kind: 'timestamp', precision: 9, zoned: false },
  TIMESTAMP_TZ: { kind: 'timestamp', precision: 6, zoned: true },
  TIMESTAMP_TZ_NS: { kind: 'timestamp', precision: 9, zoned: true },
  INTERVAL: { kind: 'interval' },
}

export function columnTypeOf(type: DuckDBType): ColumnType {
  if (type.alias === 'JSON') return { kind: 'json' }
  const typeIds = duckdb().DuckDBTypeId
  switch (type.typeId) {
    case typeIds.DECIMAL:
      return { kind: 'decimal', precision: type.width, scale: type.scale }
    case typeIds.ENUM:
      return { kind: 'enum', labels: [...type.values] }
    case typeIds.LIST:
    case typeIds.ARRAY:
      return { kind: 'array', element: columnTypeOf(type.valueType) }
    case typeIds.MAP:
      return { kind: 'map', key: columnTypeOf(type.keyType), value: columnTypeOf(type.valueType) }
    case typeIds.STRUCT:
      return {
        kind: 'struct',
        fields: type.entryNames.map((name) => ({ name, type: columnTypeOf(type.typeForEntry(name)) })),
      }
    default:
      return scalars[typeIds[type.typeId]] ?? { kind: 'other', name: type.toString() }
  }
}
