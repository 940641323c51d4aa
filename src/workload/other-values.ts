import type { Faker } from '@faker-js/faker'

/** Eighths, which even a float of 16 bits holds exactly. Never 0, so that a vector has a direction. */
const component = (faker: Faker) =>
  (faker.number.int({ min: 1, max: 800 }) / 8) * (faker.datatype.boolean() ? 1 : -1)
const vector = (faker: Faker, size = 3) => `[${Array.from({ length: size }, () => component(faker))}]`

/** `size` is the type's modifier. */
const otherTypes: Record<string, (faker: Faker, size?: number) => string> = {
  char: (faker) => faker.string.alpha(),
  inet: (faker) => faker.internet.ip(),
  cidr: (faker) => faker.internet.ipv4().replace(/\d+$/, '0/24'),
  macaddr: (faker) => faker.internet.mac(),
  macaddr8: (faker) => faker.string.hexadecimal({ length: 16, prefix: '' }),
  xml: (faker) => `<note>${faker.lorem.words()}</note>`,
  ltree: (faker) => faker.lorem.words().replaceAll(' ', '.'),
  lquery: (faker) => `${faker.lorem.word()}.*`,
  hstore: (faker) => `${faker.lorem.word()}=>${faker.lorem.word()}`,
  tsvector: (faker) => faker.lorem.words(),
  tsquery: (faker) => faker.lorem.words().replaceAll(' ', ' & '),
  jsonpath: (faker) => `$.${faker.lorem.word()}`,
  pg_lsn: (faker) => `0/${faker.string.hexadecimal({ length: 8, prefix: '' })}`,
  xid: (faker) => String(faker.number.int({ min: 3, max: 1e6 })),
  xid8: (faker) => String(faker.number.int({ min: 3, max: 1e6 })),
  regclass: (faker) => faker.helpers.arrayElement(['pg_class', 'pg_type', 'pg_proc']),
  regconfig: (faker) => faker.helpers.arrayElement(['simple', 'english', 'german']),
  cube: (faker) => `(${component(faker)},${component(faker)},${component(faker)})`,
  isbn13: (faker) => faker.commerce.isbn(13),
  vector,
  halfvec: vector,
  sparsevec: (faker, size = 5) => `{${faker.number.int({ min: 1, max: size })}:${component(faker)}}/${size}`,
}

/** A value of a type that the model knows only by its name. */
export function generateOther(faker: Faker, name: string, nativeType: string): string | undefined {
  const size = /\((\d+)\)(?:\[\])?$/.exec(nativeType)?.[1]
  return otherTypes[name]?.(faker, size === undefined ? undefined : Number(size))
}
