import { stripVTControlCharacters } from 'node:util'
import { redacted } from './quoted-values.js'
import type { Cell } from './results.js'
import { exactJson, type Row, type Value } from './values.js'

/** What would not show, or would move the text around it. */
const invisible = /(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}\ufffe\uffff]/gu
const shortEscapes: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

const codePoint = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`

/** Text on one line, with every character visible. */
export function oneLine(text: string): string {
  return text.replace(invisible, (character) => shortEscapes[character] ?? codePoint(character))
}

/** A message that keeps its lines, without colours or other control characters. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text).replaceAll('\t', '    ').split(/\r?\n/).map(oneLine).join('\n')
}

/** For a pattern with the `u` flag, in which it matches only itself. */
export function escapeRegExp(text: string): string {
  return text.replace(/[^\p{L}\p{N}_]/gu, codePoint)
}

export function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text
}

export function showNumber(value: number): string {
  // The first use of a locale takes 20 ms, which a small diff would notice.
  return Number.isSafeInteger(value)
    ? String(value).replace(/\B(?=(\d{3})+$)/g, ',')
    : value.toLocaleString('en-US')
}

export function counted(count: number, noun: string): string {
  return `${showNumber(count)} ${noun}${count === 1 ? '' : 's'}`
}

/** Such as "a, b and 3 more". */
export function listed(names: string[], most: number): string {
  const more = names.length - most
  return `${names.slice(0, most).join(', ')}${more > 0 ? ` and ${more} more` : ''}`
}

export function showDuration(ms: number): string {
  return ms < 999.5 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`
}

export function showTime(time: Date): string {
  return `${time.toISOString().slice(0, 19).replace('T', ' ')} UTC`
}

function characters(value: Value): string[] {
  if (value === null) return [...'NULL']
  if (value instanceof Uint8Array) return [...`\\x${Buffer.from(value).toString('hex')}`]
  if (typeof value === 'object') return [...exactJson(value)]
  if (typeof value === 'string' && value !== redacted) return [...`'${value.replaceAll('\\', '\\\\')}'`]
  return [...(Object.is(value, -0) ? '-0' : `${value}`)]
}

/** A value cut to `width` characters, in three parts: the middle one is where it differs from the other. */
export type Excerpt = [before: string, different: string, after: string]

const width = 60
const lead = 20

export function excerpts(cell: Cell): { source: Excerpt; target: Excerpt } {
  const [source, target] = [characters(cell.source), characters(cell.target)]
  const shorter = Math.min(source.length, target.length)
  let head = 0
  while (head < shorter && source[head] === target[head]) head++
  let tail = 0
  while (tail < shorter - head && source.at(-1 - tail) === target.at(-1 - tail)) tail++
  const fits = Math.max(source.length, target.length) <= width
  const start = fits || head < width - lead ? 0 : head - lead

  function cut(all: string[]): Excerpt {
    const end = Math.min(all.length, start + width)
    const same = Math.min(end, all.length - tail)
    const part = (from: number, to: number) => oneLine(all.slice(from, to).join(''))
    return [
      (start > 0 ? '…' : '') + part(start, head),
      part(head, same),
      part(same, end) + (end < all.length ? '…' : ''),
    ]
  }
  return { source: cut(source), target: cut(target) }
}

/** Such as `id=17`. A table without a key has whole rows here. */
export function showKey(key: Row): string {
  const shown = Object.entries(key).map(([name, value]) => {
    const all = characters(value)
    return oneLine(`${name}=${all.slice(0, width).join('')}${all.length > width ? '…' : ''}`)
  })
  return shown.join(', ')
}
