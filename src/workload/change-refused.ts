import { CdcError } from '../model/errors.js'

export type Op = 'insert' | 'update' | 'delete'

const verbs = { insert: 'insert into', update: 'update', delete: 'delete from' }

/** Values for these columns, rows in that parent table, or more inserts. */
export type Remedy = { give: string[] } | { fill: string } | 'more inserts'

/** A table admits no further change of some kind. The transaction can go on. */
export class ChangeRefused extends CdcError {
  constructor(
    readonly op: Op,
    readonly table: string,
    readonly reason: string,
    readonly remedy?: Remedy,
    cause?: unknown,
  ) {
    super(`mutate() cannot ${verbs[op]} ${table}: ${reason}.${adviceInTest(op, remedy)}`, { cause })
  }

  /** It concerns one row's parent, so another row may do. */
  get ofParent(): boolean {
    return typeof this.remedy === 'object' && 'fill' in this.remedy
  }
}

function adviceInTest(op: Op, remedy?: Remedy): string {
  if (remedy === undefined) return ''
  if (remedy === 'more inserts') return ` Ask for fewer ${op}s, or for more inserts.`
  if ('fill' in remedy) return ` Insert a row into ${remedy.fill} yourself.`
  const columns = remedy.give.slice(0, 3).map((name) => `${JSON.stringify(name)}: (faker) => …`)
  return ` Ask for fewer changes, or give the columns concerned a generator: columns: { ${columns.join(', ')} }.`
}
