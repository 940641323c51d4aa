import { CdcError } from '../../model/errors.js'
import type { Column } from '../../model/schema.js'
import { counted } from '../../model/wording.js'
import { type Dialect, isNumeral } from '../../stores/sql/session.js'
import type { Probe, Verdict } from '../probe.js'
import { findOffenders } from './offenders.js'

export type Accepted = string | number | bigint | boolean

/** Each column holds only the values listed for it, letter for letter, or NULL. */
export async function acceptedValues(probe: Probe, lists: Record<string, Accepted[]>): Promise<Verdict> {
  const found = await Promise.all(
    Object.entries(lists).map(async ([name, accepted]) => {
      const column = probe.column(name)
      const offenders = await findOffenders(probe, {
        kind: 'unaccepted',
        columns: [column],
        having: ({ dialect }) => `NOT (${isAmong(dialect, column, accepted)})`,
      })
      return { name, ...offenders }
    }),
  )
  const faults = found
    .filter(({ rows }) => rows > 0)
    .map(({ name, rows }) => `${name} has another value in ${counted(rows, 'row')}`)
  return {
    status: faults.length > 0 ? 'fail' : 'ok',
    message: faults.join('; ') || `only accepted values in ${Object.keys(lists).join(', ')}`,
    metrics: {
      unaccepted: found.reduce((sum, { values }) => sum + values, 0),
      unaccepted_rows: found.reduce((sum, { rows }) => sum + rows, 0),
    },
    findings: found.flatMap(({ findings }) => findings),
  }
}

function isAmong(dialect: Dialect, column: Column, accepted: Accepted[]): string {
  const { type } = column
  const name = dialect.name(column.name)
  const isNumber = ['integer', 'decimal', 'float'].includes(type.kind)
  const texts = accepted.map((value) =>
    String(isNumber && typeof value === 'boolean' ? Number(value) : value),
  )
  // MySQL would take any word for the number 0.
  const misfit = texts.find((text) =>
    isNumber ? !isNumeral(text, type) : type.kind === 'boolean' && !/^(true|false)$/.test(text),
  )
  if (misfit !== undefined) {
    throw new CdcError(
      `'${column.name}' is ${column.nativeType}, so it cannot hold the accepted value '${misfit}'.`,
    )
  }
  const among = (sql: string, literals: string[]) =>
    `min(CASE WHEN ${sql} IN (${literals.join(', ')}) THEN 1 ELSE 0 END) = 1`
  if (type.kind === 'boolean') return among(name, texts)
  if (type.kind !== 'text' && type.kind !== 'enum') {
    return among(
      name,
      texts.map((text) => dialect.literal(text, column)),
    )
  }
  const plain = { type: { kind: 'text' }, nativeType: 'text' } as const
  return among(
    dialect.exactly?.(column) ?? dialect.asText(name),
    texts.map((text) => dialect.literal(text, plain)),
  )
}
