import { type Column, lacksPlaceholder } from '../../model/schema.js'
import { exactJson, type Value } from '../../model/values.js'
import { placeholderBytes, placeholderTexts } from '../../stores/logs/debezium.js'
import { toPostgresText } from '../../values/postgres-text.js'
import { nanosOf, sameNumber } from './exact-numbers.js'
import { type Signature, textOf } from './signature.js'

/** Debezium's placeholder for an unchanged TOAST value. In an int[] it is its bytes. */
const placeholderForms = [...placeholderTexts, placeholderBytes.join(',')]

function holdsPlaceholder(value: Value): boolean {
  const text = exactJson(value).replaceAll(', ', ',')
  return placeholderForms.some((form) => text.includes(form)) || /^"java\.lang\.Object@[0-9a-f]+"$/.test(text)
}

/** The text of a default that is a constant, such as `'new'::text`, `(-1)` or `false`. */
function constantOf(expression: string): string | undefined {
  const quoted = /^'((?:[^']|'')*)'(?:::[\w\s."()[\],]+)?$/.exec(expression)?.[1]
  return quoted?.replaceAll("''", "'") ?? /^\(?(-?[\d.]+|true|false)\)?(?:::[\w ]+)?$/.exec(expression)?.[1]
}

function isConstant(constant: string, value: Value, column: Column): boolean {
  if (Array.isArray(value)) return `{${value.map(textOf).join(',')}}` === constant.replaceAll('"', '')
  if (value instanceof Uint8Array) return toPostgresText(value) === constant
  if (typeof value === 'object') return false
  if (`${value}` === constant) return true
  if (column.type.kind === 'json') return `${value}`.replace(/\s/g, '') === constant.replace(/\s/g, '')
  if (column.type.kind === 'text') return false
  const moment = nanosOf(constant)
  return moment === undefined ? sameNumber(constant, value) : moment === nanosOf(value)
}

/** Debezium cannot run a function such as `now()`, so its schema has the type's zero for a default. */
function isZero(value: Value): boolean {
  return (
    ['', '{}', 'false', '00000000-0000-0000-0000-000000000000'].includes(textOf(value)) ||
    sameNumber(value, 0) ||
    nanosOf(value) === 0n
  )
}

/** Postgres moves values out of a row of over 2 kB, which is about this many coordinates. */
const toastedNumbers = 240

/** Causes that follow from the column's definition, such as its default. */
export const columnSignatures: Signature[] = [
  {
    cause: 'toast_placeholder',
    conclusive: true,
    matches: ({ source, target }) => holdsPlaceholder(target) && !holdsPlaceholder(source),
  },
  {
    cause: 'generated_column',
    matches: ({ target }, column) => column.generated === true && target === null,
  },
  {
    cause: 'backfilled_column',
    matches({ source, target }, column) {
      if (!column.backfilled || target !== null) return false
      const constant = constantOf(column.default ?? '')
      return constant === undefined || isConstant(constant, source, column)
    },
  },
  {
    cause: 'toast_null',
    matches: ({ source, target }, { type }) =>
      target === null &&
      lacksPlaceholder(type) &&
      (textOf(source).match(/[\d.]+/g)?.length ?? 0) >= toastedNumbers,
  },
  {
    cause: 'default_for_null',
    matches({ source, target }, column) {
      if (source !== null || column.default === undefined) return false
      const constant = constantOf(column.default)
      return constant === undefined ? isZero(target) : isConstant(constant, target, column)
    },
  },
]
