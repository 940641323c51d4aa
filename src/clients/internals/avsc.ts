// What we need of avsc and it does not document. test/quick/internals/avsc.test.ts holds it to this.
import { createRequire } from 'node:module'
import type Avsc from 'avsc'

/** avsc's cursor over bytes. */
interface Tap {
  readonly buf: Buffer
  pos: number
}

const mostEnumSymbols = 65_536
const pastEnd = () => new Error('an Avro value runs past the end')

/** As `type.decode`, which trusts each count, and would loop and allocate for as long as a damaged one says. */
export function boundedDecoder<T>(
  type: Avsc.Type,
): (bytes: Buffer, at?: number) => { value: T; end: number } {
  const { Tap } = createRequire(import.meta.url)('avsc/lib/utils.js')

  // avsc reads counts, lengths and union branches with this method, and values with others.
  function readLong(this: Tap): number {
    const count: number = Tap.prototype.readLong.call(this)
    if (this.pos <= this.buf.length && Math.abs(count) <= Math.max(this.buf.length, mostEnumSymbols))
      return count
    throw pastEnd()
  }

  return (bytes, at = 0) => {
    const tap: Tap = Object.assign(new Tap(bytes, at), { readLong })
    const value = (type as Avsc.Type & { _read(tap: Tap): T })._read(tap)
    if (tap.pos > bytes.length) throw pastEnd()
    return { value, end: tap.pos }
  }
}
