import { isDeepStrictEqual } from 'node:util'
import type { ColumnType } from '../../model/schema.js'
import { nullType } from './fields.js'

type FileField = { name: string; type: ColumnType }

/** The type that holds the values of both exactly. Where there is none, one that cannot be scanned. */
function commonType(a: ColumnType, b: ColumnType): ColumnType {
  if (isDeepStrictEqual(a, b) || b === nullType) return a
  if (a === nullType) return b
  if (a.kind === 'integer' && b.kind === 'integer') {
    if (a.unsigned === b.unsigned) return a.bits > b.bits ? a : b
    return {
      kind: 'integer',
      bits: Math.max(...[a, b].map(({ bits, unsigned }) => (unsigned ? 2 * bits : bits))),
    }
  }
  if (a.kind === 'float' && b.kind === 'float') return { kind: 'float', bits: 64 }
  if (a.kind === 'decimal' && b.kind === 'decimal') {
    const scale = Math.max(Number(a.scale), Number(b.scale))
    const whole = Math.max(...[a, b].map((type) => Number(type.precision) - Number(type.scale)))
    return { kind: 'decimal', precision: whole + scale, scale }
  }
  if ('zoned' in a && 'zoned' in b && a.kind === b.kind && a.zoned === b.zoned) {
    return a.precision > b.precision ? a : b
  }
  if (a.kind === 'array' && b.kind === 'array')
    return { kind: 'array', element: commonType(a.element, b.element) }
  if (a.kind === 'map' && b.kind === 'map') {
    return { kind: 'map', key: commonType(a.key, b.key), value: commonType(a.value, b.value) }
  }
  if (a.kind === 'struct' && b.kind === 'struct')
    return { kind: 'struct', fields: commonFields([a.fields, b.fields]) }
  if (a.kind === 'other' || b.kind === 'other') return a.kind === 'other' ? a : b
  return { kind: 'other', name: `${describe(a)} in some files and ${describe(b)} in others` }
}

function describe(type: ColumnType): string {
  return 'zoned' in type && type.zoned ? `${type.kind} with time zone` : type.kind
}

/** Every field of the schemas, matched by name in any letter case. */
export function commonFields(schemas: FileField[][]): FileField[] {
  const fields: FileField[] = []
  for (const schema of schemas) {
    const earlier = [...fields]
    for (const { name, type } of schema) {
      const known = earlier.find((field) => field.name.toLowerCase() === name.toLowerCase())
      if (known) known.type = commonType(known.type, type)
      else fields.push({ name, type })
    }
  }
  return fields
}
