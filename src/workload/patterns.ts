import type { Faker } from '@faker-js/faker'

const posixClasses: Record<string, string> = {
  ...{ alpha: 'a-zA-Z', alnum: 'a-zA-Z0-9', digit: '0-9', xdigit: '0-9a-f', lower: 'a-z', upper: 'A-Z' },
  ...{
    word: '\\w',
    space: ' ',
    blank: ' ',
    punct: '!-/',
    graph: '!-~',
    print: ' -~',
    ascii: ' -~',
    cntrl: '\\t',
  },
}

/** A maker of text that matches, by its pattern. */
export type Patterns = Map<string, (faker: Faker) => string>

/** Those of the constants that look like a regular expression, or a pattern of LIKE or SIMILAR TO. */
export async function patternsAmong(constants: string[]): Promise<Patterns> {
  const patterns: Patterns = new Map()
  for (const constant of constants.filter((text) => /[\^$[\\%|]/.test(text))) {
    const fc = await import('fast-check')
    try {
      const texts = fc.stringMatching(toRegExp(constant))
      patterns.set(constant, (faker) =>
        fc.sample(texts, { seed: faker.number.int(2 ** 31), numRuns: 1, unbiased: true }).join(''),
      )
    } catch {
      // It was no pattern after all, or uses what only Postgres knows.
    }
  }
  return patterns
}

/** Near enough, as Postgres judges what comes of it. */
function toRegExp(pattern: string): RegExp {
  const hasWildcards = !/^\^|\$$/.test(pattern)
  const source = pattern
    .replace(/\[:(\w+):\]/g, (whole, name) => posixClasses[name] ?? whole)
    // Options, looks ahead and behind, and anchors.
    .replace(/\(\?[a-z]+\)|\(\?<?[=!](?:\\.|\([^()]*\)|[^()])*\)|\\[AZbmMyY]/g, '')
    .replace(
      /\\.|\[(?:\\.|[^\]])*\]|[%_]/g,
      (part) => (hasWildcards && { '%': '[a-z]+', _: '[a-z]' }[part]) || part,
    )
  return new RegExp(`^(?:${source})$`)
}
