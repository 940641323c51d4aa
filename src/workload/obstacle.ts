import { CdcError } from '../model/errors.js'

export type Op = 'insert' | 'update' | 'delete'

const verbs = { insert: 'insert into', update: 'update', delete: 'delete from' }

/** What the user can do about an obstacle, where the options of `mutate` reach it. */
export type Remedy = { give: string[] } | 'more inserts' | 'first rows'

/** A table admits no further change of some kind. The transaction can go on. */
export class Obstacle extends CdcError {
  constructor(
    readonly op: Op,
    readonly table: string,
    readonly reason: string,
    readonly remedy?: Remedy,
    cause?: unknown,
  ) {
    super(`mutate() cannot ${verbs[op]} ${table}: ${reason}.${adviceInTest(op, remedy)}`, { cause })
  }
}

function adviceInTest(op: Op, remedy?: Remedy): string {
  if (remedy === undefined) return ''
  if (remedy === 'more inserts') return ` Ask for fewer ${op}s, or for more inserts.`
  if (remedy === 'first rows') return ' Insert the first rows yourself.'
  const columns = remedy.give.map((name) => `${JSON.stringify(name)}: (faker) => …`).join(', ')
  return ` Ask for fewer changes, or give the columns concerned a generator: columns: { ${columns} }.`
}
