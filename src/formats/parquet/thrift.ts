// Thrift's compact protocol, as far as the headers and the footer of a scratch file need it.

/** A number is an i32, and a bigint an i64. A struct's fields are numbered from 1, and undefined ones left out. */
type Thrift = number | bigint | string | Thrift[] | Struct
export type Struct = { fields: (Thrift | undefined)[] }

export const struct = (...fields: Struct['fields']): Struct => ({ fields })

/** Seven bits a byte, lowest first. */
export function varint(value: number): number[] {
  return value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))]
}

function typeOf(value: Thrift | undefined): number {
  if (typeof value === 'object') return Array.isArray(value) ? 9 : 12
  return typeof value === 'string' ? 8 : typeof value === 'bigint' ? 6 : 5
}

/** Integers must not be negative, and a struct may have 15 fields. */
export function thrift(value: Thrift): number[] {
  if (typeof value === 'string') return [...varint(Buffer.byteLength(value)), ...Buffer.from(value)]
  if (typeof value !== 'object') return varint(2 * Number(value))
  if (Array.isArray(value)) {
    const size = value.length < 15 ? [] : varint(value.length)
    return [16 * Math.min(value.length, 15) + typeOf(value[0]), ...size, ...value.flatMap(thrift)]
  }
  let previous = -1
  const fields = value.fields.flatMap((field, at) => {
    if (field === undefined) return []
    const header = 16 * (at - previous) + typeOf(field)
    previous = at
    return [header, ...thrift(field)]
  })
  return [...fields, 0]
}
