/**
 * Postgres's seeded hash, which is Bob Jenkins's lookup3, as a little-endian server computes it.
 * A 64-bit hash is two 32-bit halves in an array, low first, as bigints would be many times slower.
 * The seed is in `hashes[at]` and `hashes[at + 1]`, and the result takes its place.
 */

const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits))
const golden = (0x9e3779b9 + 3923095) | 0

/** `hashtextextended`, of `length` bytes from `start`. With four bytes it is `hashint4extended`. */
export function hashBytes(
  hashes: Int32Array,
  at: number,
  bytes: DataView,
  start: number,
  length: number,
): void {
  const low = hashes[at] as number
  const high = hashes[at + 1] as number
  let a = (golden + length) | 0
  let b = a
  let c = a
  const end = start + length
  let next = start
  // The seed, unless it is 0, is mixed in as a first block.
  for (let seeding = (low | high) !== 0; seeding || end - next >= 12; seeding = false) {
    if (seeding) {
      a = (a + high) | 0
      b = (b + low) | 0
    } else {
      a = (a + bytes.getInt32(next, true)) | 0
      b = (b + bytes.getInt32(next + 4, true)) | 0
      c = (c + bytes.getInt32(next + 8, true)) | 0
      next += 12
    }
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

  a = (a + lastWord(bytes, next, end)) | 0
  b = (b + lastWord(bytes, next + 4, end)) | 0
  c = (c + (lastWord(bytes, next + 8, end) << 8)) | 0
  c = ((c ^ b) - rotate(b, 14)) | 0
  a = ((a ^ c) - rotate(c, 11)) | 0
  b = ((b ^ a) - rotate(a, 25)) | 0
  c = ((c ^ b) - rotate(b, 16)) | 0
  a = ((a ^ c) - rotate(c, 4)) | 0
  b = ((b ^ a) - rotate(a, 14)) | 0
  hashes[at] = (c ^ b) - rotate(b, 24)
  hashes[at + 1] = b
}

/** The word at `start`, with zeros for the bytes from `end` on. */
function lastWord(bytes: DataView, start: number, end: number): number {
  if (end - start >= 4) return bytes.getInt32(start, true)
  let word = 0
  for (let at = end - 1; at >= start; at--) word = (word << 8) | bytes.getUint8(at)
  return word
}
