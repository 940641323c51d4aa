import { z } from 'zod'
import { lakeColumn } from '../../../formats/columns.js'
import type { Column, ColumnType } from '../../../model/schema.js'

/** A column or a part of one. Data files know it by its id, whatever it was called then. */
export interface IcebergField extends Column {
  id: number
  /** A struct's fields, a list's `element`, or a map's `key` and `value`. */
  parts: IcebergField[]
}

type IcebergShape = Pick<IcebergField, 'type' | 'parts'>

const primitives = new Map<string, ColumnType>([
  ['boolean', { kind: 'boolean' }],
  ['int', { kind: 'integer', bits: 32 }],
  ['long', { kind: 'integer', bits: 64 }],
  ['float', { kind: 'float', bits: 32 }],
  ['double', { kind: 'float', bits: 64 }],
  ['date', { kind: 'date' }],
  ['time', { kind: 'time', precision: 6, zoned: false }],
  ['timestamp', { kind: 'timestamp', precision: 6, zoned: false }],
  ['timestamptz', { kind: 'timestamp', precision: 6, zoned: true }],
  ['string', { kind: 'text' }],
  ['uuid', { kind: 'uuid' }],
  ['binary', { kind: 'binary' }],
])

function primitive(name: string): ColumnType {
  const [, precision, scale] = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(name) ?? []
  if (precision) return { kind: 'decimal', precision: Number(precision), scale: Number(scale) }
  return primitives.get(name.startsWith('fixed[') ? 'binary' : name) ?? { kind: 'other', name }
}

function field(id: number, name: string, { type, parts }: IcebergShape, required = false): IcebergField {
  return { ...lakeColumn(name, type, !required), id, parts }
}

const shape: z.ZodType<IcebergShape> = z.lazy(() =>
  z.union([
    z.string().transform((name) => ({ type: primitive(name), parts: [] })),
    z.object({ fields: storedFields }).transform(
      ({ fields }): IcebergShape => ({
        type: { kind: 'struct', fields: fields.map(({ name, type }) => ({ name, type })) },
        parts: fields,
      }),
    ),
    z.object({ 'element-id': z.int(), element: shape }).transform(
      (list): IcebergShape => ({
        type: { kind: 'array', element: list.element.type },
        parts: [field(list['element-id'], 'element', list.element)],
      }),
    ),
    z.object({ 'key-id': z.int(), key: shape, 'value-id': z.int(), value: shape }).transform(
      (map): IcebergShape => ({
        type: { kind: 'map', key: map.key.type, value: map.value.type },
        parts: [field(map['key-id'], 'key', map.key), field(map['value-id'], 'value', map.value)],
      }),
    ),
  ]),
)

/** The `fields` of a schema in a metadata file. */
export const storedFields = z.array(
  z
    .object({ id: z.int(), name: z.string(), required: z.boolean(), type: shape })
    .transform(({ id, name, type, required }) => field(id, name, type, required)),
)
