// The options of the data-test matchers.
import { z } from 'zod'
import { encodings } from '../model/comparison.js'
import { comparisonSchema } from './options.js'

const name = z.string().min(1)
export const columnsSchema = z.union([name, z.array(name).min(1)]).transform((given) => [given].flat())
export const valuesSchema = z.array(z.union([z.string(), z.number(), z.bigint(), z.boolean()])).min(1)
export const nameSchema = name

export const dataSchema = comparisonSchema.pick({ deleted: true, timeout: true })

const count = z.int().nonnegative()
export const boundsSchema = z.union([
  count.transform((rows) => ({ min: rows, max: rows })),
  z
    .strictObject({ min: count.optional(), max: count.optional() })
    .refine(({ min, max }) => (min ?? max) !== undefined, 'give `min` or `max`'),
])

export const volumeSchema = dataSchema.extend({ where: name.optional() })
export const referenceSchema = dataSchema.extend({ columns: columnsSchema, to: columnsSchema.optional() })
export const freshSchema = dataSchema.extend({
  maxAgeMinutes: z.number().positive(),
  column: name.optional(),
  encoding: z.enum(encodings).optional(),
})
export const contractSchema = dataSchema
  .pick({ timeout: true })
  .extend({ additions: z.enum(['ok', 'fail']).optional() })
export const nullRateSchema = comparisonSchema
  .pick({ deleted: true, timeout: true, ignoreColumns: true, ignoreCase: true, columns: true })
  .extend({ maxDiffPp: z.number().nonnegative().optional() })
export const regressionSchema = comparisonSchema
  .omit({ live: true, within: true })
  .extend({ by: columnsSchema.optional() })
