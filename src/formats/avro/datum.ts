import { createRequire } from 'node:module'
import type Avsc from 'avsc'
import { boundedDecoder } from '../../clients/internals/avsc.js'

/** What a decoded record calls a field. Java takes letters of any script in a name, and avsc only ASCII. */
export function fieldKey(name: string): string {
  return name.replace(/[^\w.]/g, (letter) => `_u${letter.charCodeAt(0)}_`)
}

const keysWithNames = ['name', 'namespace', 'type', 'items', 'values']

function forAvsc(key: string, value: unknown): unknown {
  // Reading needs no defaults, and Java writes some that avsc refuses.
  if (key === 'default') return undefined
  if (!keysWithNames.includes(key)) return value
  const ascii = (part: unknown) => (typeof part === 'string' ? fieldKey(part) : part)
  return Array.isArray(value) ? value.map(ascii) : ascii(value)
}

/** Reads the value that starts at `at`. Longs are bigints, and logical types are left undecoded. */
export type DatumReader<T> = (bytes: Buffer, at?: number) => { value: T; end: number }

/** `schema` is JSON text. */
export function datumReader<T = unknown>(schema: string): DatumReader<T> {
  const avsc: typeof Avsc = createRequire(import.meta.url)('avsc')
  // Despite its name, `__with` is avsc's documented way to choose what holds a long.
  const long = avsc.types.LongType.__with({
    fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
    toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
    fromJSON: BigInt,
    toJSON: Number,
    isValid: (value: unknown) => typeof value === 'bigint',
    compare: (a: bigint, b: bigint) => Number(a > b) - Number(a < b),
  })
  const type = avsc.Type.forSchema(JSON.parse(schema, forAvsc), {
    omitRecordMethods: true,
    typeHook: (part) => (part === 'long' || (part as { type?: unknown }).type === 'long' ? long : undefined),
  })
  return boundedDecoder(type)
}

/** The schema of a record, from its fields' types. */
export const recordSchema = (name: string, fields: Record<string, unknown>) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
})
