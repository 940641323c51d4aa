import type { Column, ColumnType } from '../../model/schema.js'
import { lakeColumn } from '../columns.js'

type Schema = string | Schema[] | Definition

interface Definition {
  type: Schema
  name?: string
  logicalType?: string
  precision?: number
  scale?: number
  fields?: { name: string; type: Schema }[]
  items?: Schema
  values?: Schema
}

/** Iceberg gives these types the same names. */
export const avroPrimitives: [string, ColumnType][] = [
  ['boolean', { kind: 'boolean' }],
  ['int', { kind: 'integer', bits: 32 }],
  ['long', { kind: 'integer', bits: 64 }],
  ['float', { kind: 'float', bits: 32 }],
  ['double', { kind: 'float', bits: 64 }],
  ['string', { kind: 'text' }],
]

const plainTypes = new Map<unknown, ColumnType>([
  ...avroPrimitives,
  ['bytes', { kind: 'binary' }],
  ['fixed', { kind: 'binary' }],
  ['enum', { kind: 'text' }],
  ['null', { kind: 'text' }],
])

const logicalTypes = new Map<unknown, ColumnType>([
  ['date', { kind: 'date' }],
  ['time-millis', { kind: 'time', precision: 3, zoned: false }],
  ['time-micros', { kind: 'time', precision: 6, zoned: false }],
  ['timestamp-millis', { kind: 'timestamp', precision: 3, zoned: true }],
  ['timestamp-micros', { kind: 'timestamp', precision: 6, zoned: true }],
  ['timestamp-nanos', { kind: 'timestamp', precision: 9, zoned: true }],
  ['local-timestamp-nanos', { kind: 'timestamp', precision: 9, zoned: false }],
  ['local-timestamp-millis', { kind: 'timestamp', precision: 3, zoned: false }],
  ['local-timestamp-micros', { kind: 'timestamp', precision: 6, zoned: false }],
])

/** The columns of a record schema, given as JSON text. Any other schema has none. */
export function avroColumns(schema: string | undefined): Column[] {
  const named = new Map<string, ColumnType>()
  const shortName = (name: string) => name.slice(name.lastIndexOf('.') + 1)

  function typeOf(part: Schema): ColumnType {
    if (Array.isArray(part)) {
      const [only = 'null', ...others] = part.filter((branch) => branch !== 'null')
      return others.length === 0 ? typeOf(only) : { kind: 'other', name: 'Avro union' }
    }
    if (typeof part === 'string') {
      const known = plainTypes.get(part) ?? named.get(part) ?? named.get(shortName(part))
      return known ?? { kind: 'other', name: `recursive Avro type ${part}` }
    }
    const type = definedType(part)
    if (part.name) named.set(shortName(part.name), type)
    if (part.name && 'namespace' in part) named.set(`${part.namespace}.${part.name}`, type)
    return type
  }

  function definedType(definition: Definition): ColumnType {
    const { type, logicalType, precision, scale = 0, fields, items, values } = definition
    if (logicalType === 'decimal' && !precision) throw new Error('an Avro decimal has no precision')
    if (logicalType === 'decimal') return { kind: 'decimal', precision, scale }
    if (fields) {
      return { kind: 'struct', fields: fields.map(({ name, type }) => ({ name, type: typeOf(type) })) }
    }
    if (items) return { kind: 'array', element: typeOf(items) }
    if (values) return { kind: 'map', key: { kind: 'text' }, value: typeOf(values) }
    return logicalTypes.get(logicalType) ?? typeOf(type)
  }

  const { fields = [] }: Definition = JSON.parse(schema || 'null') ?? {}
  return fields.map(({ name, type }) => lakeColumn(name, typeOf(type), [type].flat().includes('null')))
}
