// How a row's hash is built up, which Postgres and the lake's side must do alike.
import type { HashForm } from './server.js'

/** One call of a hash function, on `other`. Its seed is the hash so far, XOR `word`. */
export interface Link<T> {
  word?: T
  other?: T
}

/** A word rides with a float or a text where there is one, as the calls are most of the cost. */
export function linksOf<T extends { form: HashForm }>(terms: T[]): Link<T>[] {
  const words = terms.filter(({ form }) => form === 'word')
  const others = terms.filter(({ form }) => form !== 'word')
  const length = Math.max(words.length, others.length)
  return Array.from({ length }, (_, at) => ({ word: words[at], other: others[at] }))
}

/** What is hashed in place of NULL. A value is the same only by the chance of the seed, once in 2⁶⁴. */
export function nullsFor(seed: bigint): { word: bigint; text: string } {
  return { word: ~seed, text: Buffer.from(BigInt64Array.of(seed).buffer).toString('base64url') }
}
