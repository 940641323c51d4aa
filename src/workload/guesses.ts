import type { Faker } from '@faker-js/faker'
import type { ColumnType } from '../model/schema.js'
import { toPostgresText } from '../values/postgres-text.js'
import { floorStep, scaleOf } from './ordered-values.js'
import { commonShapes, wellKnownText } from './spatial-values.js'

/** What suggests a value that a rule accepts. */
export interface Hints {
  /** Those in the rule, and text that matches its patterns. */
  constants: string[]
  /** The row's values of the same kind of type. */
  neighbours: string[]
}

/** A value that may meet a rule which we cannot read. Postgres need not even take it as one of the type. */
export function guessValue(
  faker: Faker,
  type: ColumnType,
  current: string | null,
  hints: Hints,
): string | undefined {
  const pick = picker(faker)
  const scale = scaleOf(type)
  if (scale) {
    const years = hints.constants
      .filter((text) => /^(?:19|20)\d\d$/.test(text))
      .map((year) => `${year}-06-15`)
    const starts = [hints.constants, hints.neighbours, years, roundValues].map((texts) =>
      texts.flatMap((text) => scale.read(text) ?? []),
    )
    const start = pick(pick(starts.filter(({ length }) => length > 0)) ?? [])
    if (start === undefined) return undefined
    const distance =
      BigInt(faker.number.int({ min: -3, max: 5 })) *
      10n ** BigInt(faker.number.int(Math.max(scale.digits, 0) + 4))
    return scale.write(floorStep(scale, start) + (faker.datatype.boolean(0.4) ? 0n : distance))
  }
  switch (type.kind) {
    case 'text':
      return [...guessText(faker, current ?? '', hints)].slice(0, type.length).join('')
    case 'json':
      return JSON.stringify(
        guessJson(faker, current === null ? undefined : parseOrKeep(current), hints.constants),
      )
    case 'array': {
      const listed = hints.constants.filter((text) => text.startsWith('{'))
      if (listed.length > 0 && faker.datatype.boolean()) return pick(listed)
      const items = Array.from({ length: guessLength(faker, hints.constants, 2000) }, () =>
        guessValue(faker, type.element, null, hints),
      )
      const guessed = items.filter((item) => item !== undefined)
      return toPostgresText(guessed, type) ?? undefined
    }
    case 'binary':
      return `\\x${faker.string.hexadecimal({ length: 2 * guessLength(faker, hints.constants), prefix: '' })}`
    case 'interval':
      return pick([
        ...hints.constants.filter((text) => text.startsWith('P')),
        `PT${faker.number.int(90)}M`,
        `P${faker.number.int(400)}D`,
      ])
    case 'range': {
      const ends = [0, 1].map(() => guessValue(faker, type.element, null, hints) ?? '')
      return `[${ends})`
    }
    case 'boolean':
    case 'enum':
      return undefined
    default: {
      if (!(type.kind === 'other' && /^geo(?:metry|graphy)$/.test(type.name))) return pick(hints.constants)
      // Before type modifiers, PostGIS declared a column's shape and SRID in CHECKs.
      const srid = pick(hints.constants.filter((text) => /^\d{4,}$/.test(text))) ?? 0
      return `SRID=${srid};${wellKnownText(faker, pick(commonShapes) ?? '', pick(['', '', 'Z']))}`
    }
  }
}

const roundValues = ['0', '1', '2', '10', '100', '0.5', '2024-01-01', '2100-01-01']

export const picker =
  (faker: Faker) =>
  <T>(items: T[]): T | undefined =>
    items.length > 0 ? faker.helpers.arrayElement(items) : undefined

function guessLength(faker: Faker, constants: string[], most = 10_000): number {
  const named = picker(faker)(constants.filter((text) => /^\d+$/.test(text) && Number(text) <= most))
  if (named === undefined || faker.datatype.boolean(0.2)) return faker.number.int(3)
  return Math.max(Number(named) + faker.helpers.arrayElement([0, 0, 1, -1]), 0)
}

/** What text that is checked by a cast or a function most often holds. */
const usualTexts: ((faker: Faker) => string)[] = [
  (faker) => faker.internet.exampleEmail().toLowerCase(),
  (faker) => `https://example.com/${faker.lorem.slug()}`,
  (faker) => faker.string.uuid(),
  (faker) => faker.location.timeZone(),
  (faker) => faker.date.past().toISOString().slice(0, 10),
  (faker) => faker.internet.ipv4(),
  (faker) => faker.finance.iban(),
  (faker) => JSON.stringify({ count: faker.number.int(1000) }),
]

function guessText(faker: Faker, current: string, { constants, neighbours }: Hints): string {
  const pick = picker(faker)
  const constant = pick(constants) ?? ''
  const length = guessLength(faker, constants)
  const guesses = [
    ...[constant, constant, constant, constant + current, current + constant, current + constant + current],
    ...[current.toLowerCase(), current.toUpperCase(), pick(neighbours) ?? ''],
    [...current.padEnd(length, current.at(-1) ?? 'a')].slice(0, length).join(''),
    faker.string.numeric(length || faker.number.int({ min: 1, max: 16 })),
    faker.string.alpha({ length: length || 8, casing: pick(['lower', 'upper'] as const) }),
    faker.helpers.arrayElement(usualTexts)(faker),
  ]
  return faker.helpers.arrayElement(guesses)
}

const isObject = (json: unknown): json is Record<string, unknown> =>
  typeof json === 'object' && json !== null && !Array.isArray(json)

/** A path such as `{address,city}` or `$.address.city` names several keys. */
const wordsIn = (text: string): string[] => (/^[{$][^"]*$/.test(text) ? (text.match(/\w+/g) ?? []) : [text])

/** Another shape, or the same document with one member set, at any depth. */
function guessJson(faker: Faker, current: unknown, constants: string[]): unknown {
  const pick = picker(faker)
  const words = constants.flatMap(wordsIn)
  const scalar = () =>
    pick<unknown>([pick(words) ?? '', faker.lorem.word(), faker.number.int(100), faker.datatype.boolean()])
  if (isObject(current) && faker.datatype.boolean(0.7)) {
    const key = pick(words) ?? faker.lorem.word()
    return { ...current, [key]: guessJson(faker, current[key], constants) }
  }
  if (Array.isArray(current) && faker.datatype.boolean(0.3)) {
    return [guessJson(faker, current[0], constants), ...current.slice(1)]
  }
  const shapes = [
    scalar,
    scalar,
    () => ({}),
    () => [],
    () => wordsIn(pick(constants) ?? '').reduceRight((inner, key) => ({ [key]: inner }), scalar()),
    () => Array.from({ length: guessLength(faker, constants, 100) }, scalar),
    () => Object.fromEntries(words.slice(0, 50).map((word) => [word, scalar()])),
    () => parseOrKeep(pick(constants) ?? 'null'),
  ]
  return faker.helpers.arrayElement(shapes)()
}

function parseOrKeep(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}
