import { z } from 'zod'
import { CdcError } from '../model/errors.js'
import type { Column, TableSchema } from '../model/schema.js'

export function checked<T>(call: string, schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value)
  if (result.success) return result.data
  throw new CdcError(`${call}() cannot use its arguments:\n${z.prettifyError(result.error)}`)
}

export function columnNamed(table: string, { columns }: TableSchema, name: string): Column {
  const column = columns.find((candidate) => candidate.name === name)
  if (column) return column
  const names = columns.map((candidate) => candidate.name).join(', ')
  throw new CdcError(`${table} has no column '${name}'. Its columns are: ${names}.`)
}
