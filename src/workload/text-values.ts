import type { Faker } from '@faker-js/faker'
import type { Condition } from './check-rules.js'

/** What pipelines get wrong: other scripts, quotes, separators, and words that look like no value. */
const awkward = [
  ...['café', 'Straße', 'Ærøskøbing', '東京', 'Привет', 'مرحبا', '🚚'],
  ...["it's", 'a "quoted" word', 'back\\slash', 'one,two', '50%', '<b>&', 'NULL'],
]
const awkwardOutsideKeys = ['two\nlines', 'tab\there']

const byColumnName: [RegExp, (faker: Faker) => string][] = [
  [/e_?mail/i, (faker) => faker.internet.exampleEmail().toLowerCase()],
  [/(^|_)(url|website)/i, (faker) => `https://example.com/${faker.lorem.slug()}`],
  [/phone/i, (faker) => faker.phone.number({ style: 'international' })],
  [/country/i, (faker) => faker.location.countryCode()],
  [/currency/i, (faker) => faker.finance.currencyCode()],
  [/(^|_)(sku|code)$/i, (faker) => faker.string.alphanumeric({ length: 10, casing: 'upper' })],
]

export interface TextRequest {
  name: string
  /** In characters. */
  least: number
  most: number
  isKey: boolean
  /** Letters and digits only, as more unusual text has been refused. */
  plain: boolean
}

export function generateText(faker: Faker, request: TextRequest, conditions: Condition[]): string {
  const pattern = conditions.find(({ op }) => op === 'like')?.values[0]
  const text = pattern === undefined ? freeText(faker, request) : fromLikePattern(faker, pattern)
  if (conditions.some(({ op }) => op === 'lower')) return text.toLowerCase()
  return conditions.some(({ op }) => op === 'upper') ? text.toUpperCase() : text
}

function freeText(faker: Faker, { name, least, most, isKey, plain }: TextRequest): string {
  const named = byColumnName.find(([pattern]) => pattern.test(name))?.[1]
  let text: string
  if (named && (!plain || faker.datatype.boolean())) text = named(faker)
  else if (plain) text = faker.string.alphanumeric({ length: { min: 1, max: 12 } })
  else if (!isKey && faker.datatype.boolean(0.04)) text = ''
  else {
    const words = faker.word.words({ count: { min: 1, max: 4 } }).split(' ')
    if (faker.datatype.boolean(0.4)) {
      words.push(faker.helpers.arrayElement(isKey ? awkward : [...awkward, ...awkwardOutsideKeys]))
    }
    text = faker.helpers.shuffle(words).join(' ')
  }
  const cut = [...text].slice(0, most).join('').trim()
  return cut + faker.string.alpha(Math.max(least - [...cut].length, 0))
}

function fromLikePattern(faker: Faker, pattern: string): string {
  return pattern.replace(/\\(.)|[%_]/g, (wildcard, escaped) => {
    return escaped ?? faker.string.alpha({ length: wildcard === '_' ? 1 : 5, casing: 'lower' })
  })
}
