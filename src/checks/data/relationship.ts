import { compareTables } from '../../compare/compare-tables.js'
import { CdcError } from '../../model/errors.js'
import type { Finding, Verdict } from '../../model/results.js'
import { quoteName } from '../../model/sql.js'
import { counted } from '../../model/wording.js'
import { liveCondition } from '../../stores/sql/delete-markers.js'
import type { Table } from '../../stores/store.js'
import type { Probe } from '../probe.js'
import { inTurn } from '../turns.js'

/** Every value of the child's columns is in a live row of the parent, which may be in another store. */
export async function relationship(
  child: Probe,
  parent: Probe,
  { columns, to = parent.schema.key }: { columns: string[]; to?: string[] },
): Promise<Verdict> {
  if (to.length !== columns.length) {
    const problem = to.length === 0 ? 'has no key' : `is matched by ${to.join(', ')}`
    throw new CdcError(
      `${parent.table.address} ${problem}. Set \`to\` to its columns for ${columns.join(', ')}.`,
    )
  }
  const key = columns.map((name) => child.column(name).name)
  const targets = to.map((name) => parent.column(name).name)
  const options = {
    key,
    columns: Object.fromEntries(key.map((name, at) => [name, { target: targets[at] }])),
    deleted: parent.deleted,
    ignoreCase: parent.ignoreCase,
  }
  const { metrics, findings } = await inTurn(() =>
    compareTables(references(child, key), parent.table, options, { aspect: 'keys' }),
  )
  const link = `${key.join(', ')} → ${parent.table.name}`
  const orphans = findings
    .filter(({ kind }) => kind === 'missing')
    .map((finding): Finding => ({ ...finding, kind: 'orphan' }))
  return {
    status: metrics.missing > 0 ? 'fail' : 'ok',
    message: `${link}: ${metrics.missing > 0 ? `no row for ${counted(metrics.missing, 'value')}` : 'every value has its row'}`,
    metrics: { orphan: metrics.missing },
    findings: orphans,
  }
}

/** The distinct values of the columns in live rows. A NULL refers to nothing. */
function references({ table, deleted, ignoreCase }: Probe, names: string[]): Table {
  return {
    ...table,
    async snapshot() {
      const snapshot = await table.snapshot()
      const live = liveCondition(snapshot.schema, deleted, { ignoreCase })
      return {
        ...snapshot,
        // These would read the table itself.
        server: undefined,
        remote: undefined,
        schema: { columns: snapshot.schema.columns.filter(({ name }) => names.includes(name)), key: names },
        async scan(workspace, { columns }) {
          const all = await snapshot.scan(workspace, { columns: [...new Set([...columns, ...live.columns])] })
          const [view, quoted] = [workspace.name(), columns.map(quoteName)]
          const where = [live.sql, ...quoted.map((name) => `${name} IS NOT NULL`)].join(' AND ')
          await workspace.connection.run(
            `CREATE TABLE ${view} AS SELECT DISTINCT ${quoted} FROM ${all} WHERE ${where}`,
          )
          return view
        },
      }
    },
  }
}
