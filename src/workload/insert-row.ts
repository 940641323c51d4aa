import { CdcError } from '../model/errors.js'
import { quoteName } from '../model/sql.js'
import type { TextRow } from '../stores/postgres/connections.js'
import { type Lessons, type Session, sampleRows, untilAccepted } from './attempts.js'
import { generateRow, nullShare } from './row-values.js'
import { insertSql, parameters } from './statements.js'
import type { ForeignKey, TableRules } from './table-rules.js'

/**
 * Inserts one valid row, and any parent rows that it needs. `given` supplies the values that are not ours
 * to choose; `waiting` lists the tables whose rows wait for this one.
 */
export function insertRow(
  session: Session,
  table: TableRules,
  given: () => Promise<TextRow>,
  waiting: string[] = [],
): Promise<TextRow> {
  return untilAccepted(session, table, 'insert', async (lessons) => {
    const row = await given()
    await linkParents(session, table, table.parents, row, lessons, waiting)
    const columns = table.columns.filter(({ name, generated }) => !generated && !(name in row))
    const request = { columns, known: row, inserting: true, stubborn: lessons.stubborn }
    Object.assign(row, generateRow(session.faker, table, request))
    await referToItself(session, table, row)
    const { values, bind } = parameters()
    const [stored] = await session.client.queryText(
      `${insertSql(table.sqlName, row, bind)} RETURNING *`,
      values,
    )
    return stored
  })
}

const sampledParents = 200

/** Fills in the columns of these foreign keys, keeping what `row` already has. */
export async function linkParents(
  session: Session,
  table: TableRules,
  keys: ForeignKey[],
  row: TextRow,
  lessons: Lessons,
  waiting: string[] = [],
): Promise<void> {
  for (const key of keys) {
    const open = table.columns.filter(({ name }) => key.columns.includes(name) && !(name in row))
    if (open.length === 0) continue
    const optional = open.filter(({ nullable }) => nullable)
    const mayBeNull = optional.length > 0
    const parent =
      mayBeNull && session.faker.datatype.boolean(nullShare)
        ? undefined
        : await findParent(session, table, key, row, lessons, { waiting, mayBeNull })
    if (!parent) for (const { name } of optional) row[name] = null
    else for (const { name } of open) row[name] = parent[parentColumn(key, name)] ?? null
  }
}

const parentColumn = (key: ForeignKey, name: string) => String(key.parentColumns[key.columns.indexOf(name)])

async function findParent(
  session: Session,
  table: TableRules,
  key: ForeignKey,
  row: TextRow,
  { crowded }: Lessons,
  { waiting, mayBeNull }: { waiting: string[]; mayBeNull: boolean },
): Promise<TextRow | undefined> {
  const parent = await session.rules(key.parent)
  const settled = key.columns.filter((name) => name in row)
  if (settled.some((name) => row[name] === null)) return undefined
  const equal = Object.fromEntries(settled.map((name) => [parentColumn(key, name), row[name] ?? null]))
  const names = key.parentColumns.map(quoteName)
  const query = JSON.stringify([key.parent, names, equal])
  const candidates =
    session.parents.get(query) ??
    (await sampleRows(session, parent, {
      select: names.join(', '),
      where: `ROW(${names.join(', ')}) IS NOT NULL`,
      equal,
      lock: 'KEY SHARE',
      limit: sampledParents,
    }))
  if (candidates.length > 0) session.parents.set(query, candidates)

  const path = [...waiting, table.sqlName]
  const circular = path.includes(key.parent)
  const usedUp = key.columns.some((name) => crowded.includes(name)) && session.faker.datatype.boolean()
  if (candidates.length > 0 && (circular || !usedUp)) return session.faker.helpers.arrayElement(candidates)
  if (mayBeNull || key.parent === table.sqlName) return undefined
  if (circular) {
    throw new CdcError(
      `mutate() cannot insert into ${table.name}: it and ${parent.name} each need a row of the other first. ` +
        'Insert a first pair yourself.',
    )
  }
  session.parents.delete(query)
  return insertRow(session, parent, async () => ({ ...equal }), path)
}

/** The first row of a table in which every row needs a parent can only be its own. */
async function referToItself(session: Session, table: TableRules, row: TextRow): Promise<void> {
  for (const key of table.parents.filter(({ parent }) => parent === table.sqlName)) {
    const [anyRow] = await session.client.queryText(`SELECT 1 FROM ${table.sqlName} LIMIT 1`)
    if (anyRow || key.columns.some((name) => row[name] === null)) continue
    for (const name of key.columns) {
      const referred = parentColumn(key, name)
      if (!(referred in row)) {
        const next = 'SELECT nextval(pg_get_serial_sequence($1, $2))'
        row[referred] = (await session.client.queryText(next, [table.sqlName, referred]))[0]?.nextval ?? null
      }
      row[name] = row[referred] ?? null
    }
  }
}
