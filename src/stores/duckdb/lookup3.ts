/**
 * Postgres's seeded hash, which is Bob Jenkins's lookup3, as a little-endian server computes it.
 * A 64-bit hash is two 32-bit halves in an array, low first, as bigints would be many times slower.
 */

const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits))
const golden = (0x9e3779b9 + 3923095) | 0
const blockSize = 12

/**
 * `hashtextextended` of `length` bytes from `start`; of four bytes it is `hashint4extended`. The seed is in
 * `hashes[at]` and `hashes[at + 1]`, and the result takes its place. Unless there are none, the bytes must
 * end at least four bytes into the view. It is one function so that its state stays in registers.
 */
export function hashBytes(
  hashes: Int32Array,
  at: number,
  bytes: DataView,
  start: number,
  length: number,
): void {
  const stop = (start + length) | 0
  const low = hashes[at] as number
  const high = hashes[at + 1] as number
  let c = (golden + length) | 0
  let a = (c + high) | 0
  let b = (c + low) | 0
  let next = start
  // A seed other than zero is mixed in as a block before the first.
  for (let isFilled = (low | high) !== 0; ; isFilled = true) {
    if (isFilled) {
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
      c = (c - b) ^ rotate(b, 4)
      b = (b + a) | 0
    }
    if (stop - next < blockSize) break
    a = (a + bytes.getInt32(next, true)) | 0
    b = (b + bytes.getInt32(next + 4, true)) | 0
    c = (c + bytes.getInt32(next + 8, true)) | 0
    next = (next + blockSize) | 0
  }
  a = (a + lastWord(bytes, next, stop)) | 0
  b = (b + lastWord(bytes, next + 4, stop)) | 0
  c = (c + (lastWord(bytes, next + 8, stop) << 8)) | 0
  c = ((c ^ b) - rotate(b, 14)) | 0
  a = ((a ^ c) - rotate(c, 11)) | 0
  b = ((b ^ a) - rotate(a, 25)) | 0
  c = ((c ^ b) - rotate(b, 16)) | 0
  a = ((a ^ c) - rotate(c, 4)) | 0
  b = ((b ^ a) - rotate(a, 14)) | 0
  hashes[at] = (c ^ b) - rotate(b, 24)
  hashes[at + 1] = b
}

/** The word at `start`, with zeros for the bytes from `stop` on. */
function lastWord(bytes: DataView, start: number, stop: number): number {
  const left = stop - start
  if (left >= 4) return bytes.getInt32(start, true)
  return left > 0 ? bytes.getInt32(stop - 4, true) >>> (32 - 8 * left) : 0
}
