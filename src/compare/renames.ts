// Avro allows only letters, digits and `_` in a name, so the tools that use it rename other columns.
import type { DiffOptions } from '../model/comparison.js'

const hex = (unit: string) => unit.charCodeAt(0).toString(16)
const notAlphanumeric = /^\d|[^A-Za-z\d]/g

/** Java's tools go by UTF-16 units, and so does a pattern without the `u` flag. */
const renamers: ((name: string) => string)[] = [
  // Debezium's `field.name.adjustment.mode=avro`.
  (name) => name.replace(/\W/g, '_').replace(/^\d/, '_$&'),
  // Its `avro_unicode`, which documents four digits and pads only codes of up to two.
  (name) => name.replace(notAlphanumeric, (unit) => `_u${hex(unit).padStart(4, '0')}`),
  (name) => name.replace(notAlphanumeric, (unit) => `_u${hex(unit).replace(/^..?$/, '00$&')}`),
  // Hudi's sanitizer, with its default mask and with `_`.
  (name) => name.replace(/^\d|\W/gu, '__'),
  (name) => name.replace(/^\d|\W/gu, '_'),
  // `legal` in pipeline/writer/frames.py.
  (name) =>
    name.replace(/[^\p{L}\p{Nd}]|[\u{10000}-\u{10ffff}]/gu, '_').replace(/^(\p{Nd}|_cdc_|_hoodie_)/iu, '_$&'),
]

/** The target's columns that a renamer could have made of this name. */
export function renamedForms(name: string, targets: string[], ignoreCase = false): string[] {
  const fold = (text: string) => (ignoreCase ? text.toLowerCase() : text)
  const forms = renamers.map((rename) => fold(rename(name)))
  return targets.filter((target) => target !== name && forms.includes(fold(target)))
}

/** The target's name for each source column that it lacks, where only one of its columns can be meant. */
export function matchRenamed(
  sources: string[],
  targets: string[],
  { columns = {}, ignoreCase }: Pick<DiffOptions, 'columns' | 'ignoreCase'>,
): Map<string, string> {
  const fold = (text: string) => (ignoreCase ? text.toLowerCase() : text)
  const declared = Object.entries(columns).filter(([, { target }]) => target !== undefined)
  const placed = new Set([...targets, ...declared.map(([name]) => name)].map(fold))
  const taken = new Set(
    [...sources, ...Object.entries(columns).map(([name, { target }]) => target ?? name)].map(fold),
  )
  const claims = sources
    .filter((name) => !placed.has(fold(name)))
    .map((name) => ({ name, forms: renamedForms(name, targets, ignoreCase) }))
  const matched = new Map<string, string>()
  for (const { name, forms } of claims) {
    const [form, ...others] = forms.filter((one) => !taken.has(fold(one)))
    const isContested = claims.some((rival) => rival.name !== name && rival.forms.includes(form ?? ''))
    if (form !== undefined && others.length === 0 && !isContested) matched.set(name, form)
  }
  return matched
}
