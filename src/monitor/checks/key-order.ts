// The order in which a walk meets a table's keys: that of their hashes.
import type { Column } from '../../model/schema.js'
import { allRows, type SqlSession } from '../../stores/sql/session.js'

/** Hashes, and places in a walk, are below this. */
export const turn = 2 ** 32

export interface KeyOrder {
  /** SQL for a row's hash. */
  hash: string
  /** A condition that an index can serve, for the keys that may come next from `cursor` on. None is left out. */
  next?(cursor: number, count: number): string | undefined
}

// Near a golden section of `turn`, so keys with neighbouring hashes lie far apart. Their product is 1 modulo `turn`.
const [factor, inverse] = [1_640_531_527, 3_954_393_975]
const mostSteps = 2 ** 25

/** A counter's hash can be undone, so a walk looks its next keys up. Other keys cost a scan. */
export async function keyOrder(session: SqlSession, key: Column[], isIndexed: boolean): Promise<KeyOrder> {
  const names = key.map(({ name }) => session.dialect.name(name))
  const anyKey = { hash: `(${session.dialect.hash(names)} & ${turn - 1})` }
  const [column] = key
  if (!isIndexed || key.length > 1 || column?.type.kind !== 'integer' || column.nativeType === 'oid')
    return anyKey

  const outputs = ['min', 'max'].map((of) => ({ sql: `${of}(${names})`, type: column.type }))
  const [ends = []] = await allRows(session, { outputs, reads: [column.name], clauses: '' })
  const [least = 0n, most = 0n] = ends.map((end) => BigInt(String(end ?? 0)))
  const span = Number(most - least) + 1
  // Keys that are further apart could share a hash in great numbers.
  if (span > turn) return anyKey
  const first = Number(BigInt.asUintN(32, least))
  return {
    hash: `(((${names} & ${turn - 1}) * ${factor}) & ${turn - 1})`,
    next(cursor, count) {
      if ((count * turn) / span > mostSteps) return undefined
      const keys: bigint[] = []
      for (let hash = cursor; keys.length < count; hash++) {
        const offset = (Math.imul(hash, inverse) - first) >>> 0
        if (offset < span) keys.push(least + BigInt(offset))
      }
      return `${names} IN (${keys})`
    },
  }
}
