import type { Column } from '../model/schema.js'
import { quoteName } from '../model/sql.js'
import type { TextRow } from '../stores/postgres/connections.js'
import { type Session, sampleRows, untilAccepted } from './attempts.js'
import { linkParents } from './insert-row.js'
import { Obstacle } from './obstacle.js'
import { generateRow, isSequenced } from './row-values.js'
import { assignments, parameters } from './statements.js'
import type { ForeignKey, TableRules } from './table-rules.js'

// A row's place identifies it in any table, with or without a key. No column can have these names.
const place = 'tableoid, ctid'
const atPlace = (row: TextRow, bind: (value: string | null) => string) =>
  `tableoid = ${bind(row.tableoid ?? null)} AND ctid = ${bind(row.ctid ?? null)}`
const placeOf = (row: TextRow) => `${row.tableoid} ${row.ctid}`
const sampledRows = 1000

/** Updates and deletes a table's rows, each row once before any comes again. */
export function rowChanger(session: Session, table: TableRules) {
  const updated = new Set<string>()
  let toUpdate: TextRow[] = []
  let toDelete: TextRow[] = []
  const sample = (select: string, where?: string) =>
    sampleRows(session, table, { select, where, lock: 'UPDATE', limit: sampledRows })

  async function nextToUpdate(): Promise<TextRow> {
    if (toUpdate.length === 0) toUpdate = await sample(`${place}, *`)
    const row = toUpdate.pop()
    if (row) return row
    throw new Obstacle('update', table.name, 'it has no rows', 'more inserts')
  }

  async function nextToDelete(): Promise<TextRow> {
    // A cascade within the table would delete more rows than were asked for.
    const blocking = table.children.filter(({ cascades, child }) => !cascades || child === table.sqlName)
    if (toDelete.length === 0) {
      const rows = await sample(place, blocking.map(unreferenced).join(' AND ') || undefined)
      // Updated rows go last, as their deletion would hide the update from a comparison.
      toDelete = rows.sort((a, b) => Number(updated.has(placeOf(b))) - Number(updated.has(placeOf(a))))
    }
    const row = toDelete.pop()
    if (row) return row
    const reason = blocking.length > 0 ? 'no row is left that nothing refers to' : 'no row is left'
    throw new Obstacle('delete', table.name, reason, 'more inserts')
  }

  return {
    /** `given` supplies those of the named columns' values that are not ours to choose. */
    async update(given: (names: string[]) => Promise<TextRow>): Promise<void> {
      const stored = await untilAccepted(session, table, 'update', async (lessons) => {
        const old = await nextToUpdate()
        const columns = columnsToUpdate(session, table)
        const names = columns.map(({ name }) => name)
        const kept = Object.fromEntries(Object.entries(old).filter(([name]) => !names.includes(name)))
        const known = { ...kept, ...(await given(names)) }
        await linkParents(session, table, table.parents, known, lessons)
        const open = columns.filter(({ name }) => !(name in known))
        const request = { known, inserting: false, stubborn: lessons.stubborn }
        const generated = generateRow(session.faker, table, {
          ...request,
          columns: open.filter((c) => !isSequenced(c)),
        })
        const row = Object.entries({ ...known, ...generated }).filter(([name]) => names.includes(name))

        const { values, bind } = parameters()
        const set = [
          ...assignments(Object.fromEntries(row), bind),
          ...open.filter(isSequenced).map(({ name }) => `${quoteName(name)} = DEFAULT`),
        ]
        if (set.length === 0) return undefined
        const [now] = await session.client.queryText(
          `UPDATE ${table.sqlName} SET ${set.join(', ')} WHERE ${atPlace(old, bind)} RETURNING ${place}, *`,
          values,
        )
        return now && names.some((name) => now[name] !== old[name]) ? now : undefined
      })
      updated.add(placeOf(stored))
    },

    async delete(): Promise<void> {
      await untilAccepted(session, table, 'delete', async () => {
        const { values, bind } = parameters()
        const sql = `DELETE FROM ${table.sqlName} WHERE ${atPlace(await nextToDelete(), bind)} RETURNING 1`
        return (await session.client.queryText(sql, values))[0]
      })
    },
  }
}

/** A few columns that identify nothing; where the table has no such column, a part of its key. */
function columnsToUpdate({ faker }: Session, table: TableRules): Column[] {
  const writable = table.columns.filter(({ generated }) => !generated)
  const identifying = [...table.key, ...table.children.flatMap(({ parentColumns }) => parentColumns)]
  const free = writable.filter((column) => !identifying.includes(column.name) && !isSequenced(column))
  const pool = free.length > 0 ? free : writable
  const chosen = faker.helpers.arrayElements(pool, { min: 1, max: 3 }).map(({ name }) => name)
  // The columns of a foreign key change together.
  const linked = table.parents.flatMap(({ columns }) =>
    columns.some((c) => chosen.includes(c)) ? columns : [],
  )
  return pool.filter(({ name }) => chosen.includes(name) || linked.includes(name))
}

function unreferenced({ child, parent, columns, parentColumns }: ForeignKey): string {
  const list = (alias: string, names: string[]) =>
    names.map((name) => `${alias}.${quoteName(name)}`).join(', ')
  const another = child === parent ? 'AND (child.tableoid, child.ctid) <> (own.tableoid, own.ctid)' : ''
  return `NOT EXISTS (SELECT FROM ${child} AS child
    WHERE (${list('child', columns)}) = (${list('own', parentColumns)}) ${another})`
}
