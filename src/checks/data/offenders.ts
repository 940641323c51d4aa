import { findingsPerKind } from '../../compare/join.js'
import { unexplained } from '../../diagnose/cause-catalog.js'
import type { Finding, FindingKind } from '../../model/results.js'
import type { Column } from '../../model/schema.js'
import { counted } from '../../model/wording.js'
import { liveSql } from '../../stores/sql/live.js'
import { allRows, outputOf, type SqlSession } from '../../stores/sql/session.js'
import type { Probe } from '../probe.js'

export interface Offence {
  kind: FindingKind
  columns: Column[]
  /** A condition on a group of live rows that agree in the columns, none of which is NULL. */
  having(session: SqlSession): string
}

/** How many values meet the condition and in how many rows, and the most frequent of them. One scan, inside the database. */
export function findOffenders(probe: Probe, { kind, columns, having }: Offence) {
  return probe.query(async (session) => {
    const { dialect } = session
    const live = liveSql(session, probe)
    const values = columns.map((column) => outputOf(session, column))
    const names = values.map(({ sql }) => sql)
    const type = { kind: 'integer', bits: 64 } as const
    const counts = ['count(*)', 'count(*) OVER ()', 'sum(count(*)) OVER ()'].map((sql) => ({ sql, type }))
    const groups = await allRows(session, {
      outputs: [...counts, ...values],
      reads: [...columns.map(({ name }) => name), ...live.columns],
      clauses: `WHERE ${[live.sql, ...names.map((name) => `${name} IS NOT NULL`)].join(' AND ')}
        GROUP BY ${[...names, ...columns.flatMap((column) => dialect.exactly?.(column) ?? [])].join(', ')}
        HAVING ${having(session)} ORDER BY 1 DESC, ${names.join(', ')} LIMIT ${findingsPerKind}`,
    })
    const findings = groups.map(([rows, , , ...row]): Finding => {
      const key = Object.fromEntries(columns.map(({ name }, at) => [name, row[at] ?? null]))
      return { kind, key, cause: unexplained, detail: `in ${counted(Number(rows), 'row')}` }
    })
    const [, offending = 0, rows = 0] = groups[0] ?? []
    return { values: Number(offending), rows: Number(rows), findings }
  })
}
