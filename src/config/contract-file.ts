import { z } from 'zod'
import { replaceFile } from '../clients/atomic-file.js'
import type { ColumnType, TableSchema } from '../model/schema.js'
import { readJsonFile } from './text-file.js'
import { validate } from './validate.js'

const stored = z.object({
  version: z.literal(1, 'this release reads version 1: upgrade vitest-cdc'),
  key: z.array(z.string()),
  columns: z
    .array(
      z.object({
        name: z.string(),
        nativeType: z.string(),
        nullable: z.boolean(),
        type: z.looseObject({ kind: z.string() }).transform((type) => type as ColumnType),
      }),
    )
    .min(1),
})

export async function readContract(file: string): Promise<TableSchema> {
  return validate(stored, { value: await readJsonFile(file, 'contract'), where: () => file })
}

/** A line for each column, so that a change reads well in a review. */
export function writeContract(file: string, { key, columns }: TableSchema): Promise<void> {
  const lines = columns.map(
    ({ name, nativeType, nullable, type }) => `    ${JSON.stringify({ name, nativeType, nullable, type })}`,
  )
  const text = `{\n  "version": 1,\n  "key": ${JSON.stringify(key)},\n  "columns": [\n${lines.join(',\n')}\n  ]\n}\n`
  return replaceFile(file, text, 'contract')
}
