// What publications send of a table, and what they hold back.
import type { Change } from '../../model/changes.js'
import type { TableId } from '../../model/table-id.js'
import type { PostgresCatalog, PostgresTable } from '../../stores/postgres/catalog.js'
import { type Advice, type Blame, fail, type RowFinding, warn } from '../stage.js'

export type Operation = Change['op']
const operations: Operation[] = ['insert', 'update', 'delete', 'truncate']

/** The change whose loss would leave a row so. */
export const lostOperation: Record<string, Operation> = {
  missing: 'insert',
  extra: 'delete',
  changed: 'update',
}

export interface Published {
  withheld: Operation[]
  /** Only rows that meet a condition are sent. */
  hasRowFilter: boolean
  /** Absent before Postgres 15, which sends them all. */
  columns?: string[]
  /** The table's files have been replaced, as by a truncate. */
  wasRewritten: boolean
}

// Without publish_via_partition_root, a publication lists a table's partitions in its place.
const publishedSql = `
  SELECT to_jsonb(pub) || to_jsonb(p) AS facts,
         (SELECT relfilenode NOT IN (0, oid) FROM pg_class WHERE oid = to_regclass(wanted)) AS rewritten
  FROM pg_publication pub JOIN pg_publication_tables p USING (pubname),
       format('%I.%I', $2::text, $3::text) AS wanted, format('%I.%I', p.schemaname, p.tablename) AS published
  WHERE pubname = ANY ($1::text[])
    AND (published = wanted OR pg_partition_root(to_regclass(published)) = to_regclass(wanted))`

/** What any of the publications sends is sent. Undefined when the table is in none. */
export async function published(
  source: PostgresCatalog,
  publications: string[],
  table: TableId,
): Promise<Published | undefined> {
  const rows = await source.query(publishedSql, [publications, table.schema, table.name])
  const all = rows.map(({ facts }) => JSON.parse(String(facts)))
  if (all.length === 0) return undefined
  return {
    withheld: operations.filter((operation) => !all.some((facts) => facts[`pub${operation}`])),
    hasRowFilter: all.every((facts) => facts.rowfilter),
    columns: all[0].attnames,
    wasRewritten: rows[0]?.rewritten === true,
  }
}

/** The operation that the publication holds back, if that would leave the row so. */
export function withheldFrom(
  { withheld, wasRewritten }: Published,
  { kind }: RowFinding,
): Operation | undefined {
  const suspects = [lostOperation[kind], kind === 'extra' && wasRewritten && 'truncate']
  return withheld.find((operation) => suspects.includes(operation))
}

export function publicationBlame(publication: Published, finding: RowFinding): Blame | undefined {
  const cause = 'not_published'
  const withheld = withheldFrom(publication, finding)
  if (withheld) return { cause, detail: `does not publish ${withheld}s` }
  if (publication.hasRowFilter && finding.kind === 'missing') return { cause, detail: 'has a row filter' }
  const unlisted = finding.columns?.find(({ name }) => publication.columns?.includes(name) === false)
  return unlisted && { cause, detail: `does not list the column ${unlisted.name}` }
}

export async function publicationAdvice(table: PostgresTable, publications: string[]): Promise<Advice[]> {
  const { catalog, schemaName, name, sqlName } = table
  const facts = await published(catalog, publications, { schema: schemaName, name })
  const publication = publications.join(' or ')
  if (!facts) {
    const remedy = `Run ALTER PUBLICATION ${publications[0]} ADD TABLE ${sqlName}, and snapshot it.`
    return [fail('not_captured', `It is not in the publication. ${remedy}`)]
  }
  const { columns } = await table.describe()
  const unlisted = columns.filter(
    (column) => !column.generated && facts.columns?.includes(column.name) === false,
  )
  const check = 'not_published'
  const advice = facts.withheld.map((operation) => {
    const message = `${publication} does not publish ${operation}s. Add them to its \`publish\`.`
    return operation === 'truncate' ? warn(check, message) : fail(check, message)
  })
  const ifMeant = (fact: string, remedy: string) =>
    advice.push(warn(check, `${publication} ${fact}. If that is meant, ${remedy}.`))
  if (facts.hasRowFilter) ifMeant('has a row filter for it', 'declare the same `where`')
  for (const column of unlisted) ifMeant(`leaves out ${column.name}`, 'list it in `ignoreColumns`')
  return advice
}
