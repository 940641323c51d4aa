import { type Column, type ColumnType, isPadded, leafType } from '../../model/schema.js'
import type { HashForm } from '../../stores/server.js'
import { canonicalSql } from '../canonical-sql.js'
import type { DiffEngine } from '../engine.js'
import type { Field } from '../fields.js'
import { ticksSql } from '../quick.js'

/*
 * Two values that hash alike must be equal by the join's rules. The converse only saves time, as the rows
 * of a bucket that differs go to the join. For a key it must hold too, or one key's rows could lie in two
 * buckets, and a duplicate be taken for an extra row.
 */

const keyKinds = ['integer', 'text', 'uuid', 'date']

function ownForm(type: ColumnType): HashForm {
  if (type.kind === 'float') return 'float'
  const isWord = ['integer', 'boolean', 'date', 'timestamp'].includes(type.kind)
  return isWord || (type.kind === 'time' && !type.zoned) ? 'word' : 'text'
}

/** Where both sides are Postgres. Undefined when checksums do not cover the column. */
export function serverForm({ type }: Column, { type: other }: Column, isKey: boolean): HashForm | undefined {
  if (type.kind !== other.kind || isPadded(type) !== isPadded(other)) return undefined
  if (ownForm(type) !== ownForm(other) || (isKey && !keyKinds.includes(type.kind))) return undefined
  const rescaled = type.kind === 'decimal' && other.kind === 'decimal' && type.scale !== other.scale
  return rescaled ? 'trimmed' : ownForm(type)
}

/** No date or time of Postgres's gives this word. */
const unreadable = '-9223372036854775807'

/** The lake's column in the form of the Postgres column that it is read as, if checksums cover it. */
export function lakeTerm(
  engine: DiffEngine,
  field: Field,
  isKey: boolean,
): { form: HashForm; sql: string } | undefined {
  const { sql, held } = field
  const { type } = field.reading
  const canonical = (form: HashForm = 'text') => ({ form, sql: canonicalSql(engine, field) })
  if (isKey && !keyKinds.includes(type.kind)) return undefined

  const ticks = ticksSql(field)
  if (ticks)
    return { form: 'word', sql: `coalesce(${ticks}, CASE WHEN ${sql} IS NOT NULL THEN ${unreadable} END)` }
  if (held.kind === 'text' || held.kind === 'json') {
    if (type.kind === 'decimal') return canonical('trimmed')
    if (type.kind === 'text' || (isKey && type.kind === 'uuid')) return canonical()
    return isKey ? undefined : { form: 'text', sql: `${sql}::VARCHAR` }
  }
  if (held.kind !== type.kind) return undefined
  switch (held.kind) {
    case 'integer':
      return held.bits <= (held.unsigned ? 32 : 64) ? { form: 'word', sql } : undefined
    case 'boolean':
    case 'float':
      return { form: ownForm(held), sql }
    case 'decimal':
      // DuckDB writes 0.5 as .5 in a type without room for a whole part.
      if (held.precision === held.scale) return undefined
      return 'scale' in type && type.scale === held.scale
        ? { form: 'text', sql: `${sql}::VARCHAR` }
        : canonical('trimmed')
    case 'uuid':
    case 'binary':
      return canonical()
    case 'array': {
      const element = leafType(type)
      const isPlain = element.kind === 'integer' || (element.kind === 'text' && !element.padded)
      return isPlain && held.element.kind === element.kind ? canonical() : undefined
    }
    default:
      return undefined
  }
}
