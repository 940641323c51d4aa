import { plainText } from '../model/wording.js'

/** HTML or XML that needs no further escaping. */
export interface Markup {
  readonly markup: string
}

type Interpolated = Markup | string | number | false | undefined | Interpolated[]

/** A template tag that escapes every string put into it. False and undefined leave nothing. */
export function markup(template: TemplateStringsArray, ...parts: Interpolated[]): Markup {
  return { markup: String.raw({ raw: template }, ...parts.map(render)) }
}

function render(part: Interpolated): string {
  if (part === false || part === undefined) return ''
  if (Array.isArray(part)) return part.map(render).join('')
  if (typeof part === 'object') return part.markup
  // XML cannot hold most control characters, even as references.
  return plainText(`${part}`).replace(/[&<>"']/g, (character) => entities[character] ?? character)
}

const entities: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
}
