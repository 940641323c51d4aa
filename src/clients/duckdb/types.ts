import type { DuckDBType } from '@duckdb/node-api'
import type { ColumnType } from '../../model/schema.js'
import { typeIds } from './type-ids.js'

const scalars: Record<number, ColumnType> = {
  [typeIds.BOOLEAN]: { kind: 'boolean' },
  [typeIds.TINYINT]: { kind: 'integer', bits: 8 },
  [typeIds.SMALLINT]: { kind: 'integer', bits: 16 },
  [typeIds.INTEGER]: { kind: 'integer', bits: 32 },
  [typeIds.BIGINT]: { kind: 'integer', bits: 64 },
  [typeIds.HUGEINT]: { kind: 'integer', bits: 128 },
  [typeIds.UTINYINT]: { kind: 'integer', bits: 8, unsigned: true },
  [typeIds.USMALLINT]: { kind: 'integer', bits: 16, unsigned: true },
  [typeIds.UINTEGER]: { kind: 'integer', bits: 32, unsigned: true },
  [typeIds.UBIGINT]: { kind: 'integer', bits: 64, unsigned: true },
  [typeIds.UHUGEINT]: { kind: 'integer', bits: 128, unsigned: true },
  [typeIds.FLOAT]: { kind: 'float', bits: 32 },
  [typeIds.DOUBLE]: { kind: 'float', bits: 64 },
  [typeIds.VARCHAR]: { kind: 'text' },
  [typeIds.BLOB]: { kind: 'binary' },
  [typeIds.BIT]: { kind: 'bit', varying: true },
  [typeIds.UUID]: { kind: 'uuid' },
  [typeIds.DATE]: { kind: 'date' },
  [typeIds.TIME]: { kind: 'time', precision: 6, zoned: false },
  [typeIds.TIME_NS]: { kind: 'time', precision: 9, zoned: false },
  [typeIds.TIME_TZ]: { kind: 'time', precision: 6, zoned: true },
  [typeIds.TIMESTAMP_S]: { kind: 'timestamp', precision: 0, zoned: false },
  [typeIds.TIMESTAMP_MS]: { kind: 'timestamp', precision: 3, zoned: false },
  [typeIds.TIMESTAMP]: { kind: 'timestamp', precision: 6, zoned: false },
  [typeIds.TIMESTAMP_NS]: { kind: 'timestamp', precision: 9, zoned: false },
  [typeIds.TIMESTAMP_TZ]: { kind: 'timestamp', precision: 6, zoned: true },
  [typeIds.TIMESTAMP_TZ_NS]: { kind: 'timestamp', precision: 9, zoned: true },
  [typeIds.INTERVAL]: { kind: 'interval' },
}

export function columnTypeOf(type: DuckDBType): ColumnType {
  if (type.alias === 'JSON') return { kind: 'json' }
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
      return scalars[type.typeId] ?? { kind: 'other', name: type.toString() }
  }
}
