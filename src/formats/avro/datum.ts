import { createRequire } from 'node:module'
import type Avsc from 'avsc'

/** avsc's cursor over bytes. */
interface Tap {
  readonly buf: Buffer
  pos: number
  readLong(): number
}

interface Library {
  avsc: typeof Avsc
  tapOver(bytes: Buffer, at: number): Tap
  long: Avsc.Type
}

const mostEnumSymbols = 65_536
let library: Library | undefined

function load(): Library {
  const require = createRequire(import.meta.url)
  const avsc: typeof Avsc = require('avsc')
  const { Tap }: { Tap: new (bytes: Buffer, at: number) => Tap } = require('avsc/lib/utils.js')

  // avsc trusts counts, and would loop and allocate for as long as a damaged one says.
  // It reads counts, lengths and branches with this method, and values with others.
  function readLong(this: Tap): number {
    const count: number = Tap.prototype.readLong.call(this)
    if (this.pos <= this.buf.length && Math.abs(count) <= Math.max(this.buf.length, mostEnumSymbols))
      return count
    throw new Error('an Avro value runs past the end')
  }

  const long = avsc.types.LongType.__with({
    fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
    toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
    fromJSON: BigInt,
    toJSON: Number,
    isValid: (value: unknown) => typeof value === 'bigint',
    compare: (a: bigint, b: bigint) => Number(a > b) - Number(a < b),
  })
  return { avsc, long, tapOver: (bytes, at) => Object.assign(new Tap(bytes, at), { readLong }) }
}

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
  library ??= load()
  const { avsc, long, tapOver } = library
  const type = avsc.Type.forSchema(JSON.parse(schema, forAvsc), {
    omitRecordMethods: true,
    typeHook: (part) => (part === 'long' || (part as { type?: unknown }).type === 'long' ? long : undefined),
  }) as Avsc.Type & { _read(tap: Tap): T }

  return (bytes, at = 0) => {
    const tap = tapOver(bytes, at)
    const value = type._read(tap)
    if (tap.pos > bytes.length) throw new Error('an Avro value runs past the end')
    return { value, end: tap.pos }
  }
}
