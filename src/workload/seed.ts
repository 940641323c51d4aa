import { createHash, randomInt } from 'node:crypto'
import { CdcError } from '../model/errors.js'

const seedLimit = 2 ** 32

/** `CDC_SEED`, or a new random seed on each call. */
export function runSeed(): number {
  const text = process.env.CDC_SEED?.trim()
  if (!text) return randomInt(seedLimit)
  if (/^\d+$/.test(text) && Number(text) < seedLimit) return Number(text)
  throw new CdcError(
    `CDC_SEED is '${text}', but must be a whole number from 0 to ${seedLimit - 1}. ` +
      'Copy it from the run to replay, or unset it.',
  )
}

/** A seed that depends on the labels alone, not on what else ran: so one test replays by itself. */
export function deriveSeed(seed: number, ...labels: (string | number)[]): number {
  return createHash('sha256')
    .update(JSON.stringify([seed, ...labels]))
    .digest()
    .readUInt32BE()
}
