/**
 * Postgres's seeded hash, which is Bob Jenkins's lookup3, as a little-endian server computes it.
 * A 64-bit hash is two 32-bit halves in an array, low first, as bigints would be many times slower.
 * The seed is in `hashes[at]` and `hashes[at + 1]`, and the result takes its place.
 */

const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits))
const golden = (0x9e3779b9 + 3923095) | 0
export const blockSize = 12
const state = new Int32Array(3) as Int32Array & Record<0 | 1 | 2, number>

function begin(hashes: Int32Array, at: number, length: number): void {
  const low = hashes[at] as number
  const high = hashes[at + 1] as number
  state[0] = state[1] = state[2] = golden + length
  if ((low | high) !== 0) mix(high, low, 0)
}

function mix(first: number, second: number, third: number): void {
  let a = (state[0] + first) | 0
  let b = (state[1] + second) | 0
  let c = (state[2] + third) | 0
  a = (a - c) ^ rotate(c, 4)
  c = (c + b) | 0
  b = (b - a) ^ rotate(a, 6)
  a = (a + c) | 0
  c = (c - b) ^ rotate(b, 8)
  b = (b + a) | 0
  a = (a - c) ^ rotate(c, 16)
  c = (c + b) | 0
  b = (b - a) ^ rotate(a, 19)
  a = (a + c) | 0
  state[0] = a
  state[1] = b + a
  state[2] = (c - b) ^ rotate(b, 4)
}

function end(hashes: Int32Array, at: number, first: number, second: number, third: number): void {
  let a = (state[0] + first) | 0
  let b = (state[1] + second) | 0
  let c = (state[2] + (third << 8)) | 0
  c = ((c ^ b) - rotate(b, 14)) | 0
  a = ((a ^ c) - rotate(c, 11)) | 0
  b = ((b ^ a) - rotate(a, 25)) | 0
  c = ((c ^ b) - rotate(b, 16)) | 0
  a = ((a ^ c) - rotate(c, 4)) | 0
  b = ((b ^ a) - rotate(a, 14)) | 0
  hashes[at] = (c ^ b) - rotate(b, 24)
  hashes[at + 1] = b
}

/** The hash of less than a block, given as words with zeros after its end. With four bytes it is `hashint4extended`. */
export function hashWords(hashes: Int32Array, at: number, length: number, a: number, b = 0, c = 0): void {
  begin(hashes, at, length)
  end(hashes, at, a, b, c)
}

/** `hashtextextended`, of `length` bytes from `start`. */
export function hashBytes(
  hashes: Int32Array,
  at: number,
  bytes: DataView,
  start: number,
  length: number,
): void {
  const stop = start + length
  let next = start
  begin(hashes, at, length)
  for (; stop - next >= blockSize; next += blockSize)
    mix(bytes.getInt32(next, true), bytes.getInt32(next + 4, true), bytes.getInt32(next + 8, true))
  end(
    hashes,
    at,
    lastWord(bytes, next, stop),
    lastWord(bytes, next + 4, stop),
    lastWord(bytes, next + 8, stop),
  )
}

/** The word at `start`, with zeros for the bytes from `stop` on. */
function lastWord(bytes: DataView, start: number, stop: number): number {
  if (stop - start >= 4) return bytes.getInt32(start, true)
  let word = 0
  for (let at = stop - 1; at >= start; at--) word = (word << 8) | bytes.getUint8(at)
  return word
}
