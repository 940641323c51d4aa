import type { Faker } from '@faker-js/faker'
import { CdcError } from '../model/errors.js'
import type { Column } from '../model/schema.js'
import type { TextRow } from '../stores/postgres/connections.js'
import { type Condition, conditionsOf } from './check-rules.js'
import type { TableRules } from './table-rules.js'
import { generateValue } from './values.js'

export interface RowRequest {
  /** The columns to fill. */
  columns: Column[]
  /** The values that are settled: from generators, from parents, or in the row being updated. */
  known: TextRow
  /** Whether a column can be left to its default. */
  inserting: boolean
  /** Columns whose generated values the database keeps refusing. */
  stubborn: string[]
}

export const isSequenced = (column: Column) =>
  Boolean(column.identity || column.default?.includes('nextval('))

// `now()` or `gen_random_uuid()` would give other rows on each replay.
const hasConstantDefault = (column: Column) => /^(?:'|-?\d|true$|false$)/.test(column.default ?? '')

export const nullShare = 0.12

/** Values for the columns, but for those left to their defaults. */
export function generateRow(faker: Faker, table: TableRules, request: RowRequest): TextRow {
  const chosen = conditionsOf(table.rule, (rules) => faker.helpers.arrayElement(rules))
  const row: TextRow = {}
  for (const column of request.columns) {
    const conditions = chosen
      .filter((condition) => condition.column === column.name)
      .flatMap((condition) => resolve(condition, { ...request.known, ...row }))
    const value = columnValue(faker, table, request, column, conditions)
    if (value !== undefined) row[column.name] = value
  }
  return row
}

function resolve(condition: Condition, known: TextRow): Condition[] {
  if (!condition.other) return [condition]
  const value = known[condition.other]
  return typeof value === 'string' ? [{ ...condition, values: [value] }] : []
}

function columnValue(
  faker: Faker,
  table: TableRules,
  { inserting, stubborn }: RowRequest,
  column: Column,
  conditions: Condition[],
): string | null | undefined {
  const asks = (op: Condition['op']) => conditions.some((condition) => condition.op === op)
  const isKey = table.key.includes(column.name)
  const plain = stubborn.includes(column.name)
  const mayBeNull = column.nullable && !asks('not-null')
  const mayDefault = inserting && column.default !== undefined
  if (inserting && isSequenced(column)) return undefined
  if (mayBeNull && (asks('null') || faker.datatype.boolean(plain ? 0.4 : nullShare))) return null
  if (mayDefault && (plain || (hasConstantDefault(column) && !isKey)) && faker.datatype.boolean(0.3)) {
    return undefined
  }
  const value = generateValue(faker, { name: column.name, type: column.type, conditions, isKey, plain })
  if (value !== undefined || mayDefault || !inserting) return value
  if (column.nullable) return null
  throw new CdcError(
    `mutate() cannot make a value of type ${column.nativeType} for ${table.name}.${column.name}. ` +
      `Give it a generator: columns: { ${column.name}: (faker) => … }.`,
  )
}
