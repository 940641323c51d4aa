import type { Cell } from '../../model/results.js'
import { type Signature, textOf } from './signature.js'

/** Applies `test` where both sides are text. */
function asText(test: (source: string, target: string) => boolean) {
  return ({ source, target }: Cell) =>
    typeof source === 'string' && typeof target === 'string' && test(source, target)
}

const isPrefix = asText((source, target) => source.startsWith(target))
const lengthOf = (value: unknown) => [...`${value}`].length

/** 100, 255, 256, 4000, 65535 and the like. */
function isUsualLimit(length: number): boolean {
  return (
    length >= 50 && (length % 50 === 0 || [length, length + 1].some((n) => Number.isInteger(Math.log2(n))))
  )
}

/** A lost update that appended text also leaves a prefix, so the cut must be at a usual or recurring length. */
function isCut(cell: Cell, sample: Cell[]): boolean {
  if (!isPrefix(cell)) return false
  const length = lengthOf(cell.target)
  if (isUsualLimit(length) || isUsualLimit(Buffer.byteLength(`${cell.target}`))) return true
  return sample.filter(isPrefix).some(({ source, target }) => {
    return target !== cell.target && lengthOf(target) === length && lengthOf(source) !== lengthOf(cell.source)
  })
}

const isGarbled = asText((source, target) => {
  const bytes = Buffer.from(source)
  const misreadings = [bytes.toString('latin1'), new TextDecoder('windows-1252').decode(bytes)]
  // What a charset cannot hold becomes one or more question marks or replacement characters.
  const ascii = (text: string) => text.replace(/[?\P{ASCII}]+/gu, '?')
  const marks = (text: string) => text.replace(/[^?\ufffd]/g, '').length
  return (
    misreadings.includes(target) ||
    (marks(target) > marks(source) && ascii(source) === ascii(target) && /\P{ASCII}/u.test(source))
  )
})

export const textSignatures: Signature[] = [
  {
    cause: 'binary_as_text',
    conclusive: true,
    matches({ source, target }) {
      if (!(source instanceof Uint8Array) || source.length === 0) return false
      const padded = target instanceof Uint8Array ? Buffer.from(target).toString() : textOf(target)
      const text = padded.replace(/=+$/, '')
      const bytes = Buffer.from(source)
      return (
        text === bytes.toString('hex') ||
        text.replaceAll('+', '-').replaceAll('/', '_') === bytes.toString('base64url')
      )
    },
  },
  {
    cause: 'null_as_text',
    matches: ({ source, target }) =>
      source === null && typeof target === 'string' && /^(null|none|\\N)$/i.test(target),
  },
  { cause: 'empty_as_null', matches: ({ source, target }) => source === '' && target === null },
  { cause: 'text_garbled', matches: isGarbled },
  {
    cause: 'text_trimmed',
    matches: asText((source, target) => [source.trim(), source.trimEnd()].includes(target)),
  },
  {
    cause: 'text_truncated',
    matches: (cell, { type }, sample) => type.kind === 'text' && isCut(cell, sample),
  },
]
