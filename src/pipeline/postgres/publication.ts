import type { TableId } from '../../model/table-id.js'
import type { PostgresCatalog } from '../../stores/postgres/catalog.js'

export const operations = ['insert', 'update', 'delete', 'truncate'] as const
export type Operation = (typeof operations)[number]

/** What a publication sends of one table. */
export interface Published {
  withheld: Operation[]
  /** Only rows that meet it are sent. */
  rowFilter?: string
  /** Absent before Postgres 15, which sends them all. */
  columns?: string[]
}

// Without publish_via_partition_root, a publication lists a table's partitions in its place.
const publishedSql = `
  SELECT to_jsonb(pub) || to_jsonb(p) AS facts
  FROM pg_publication pub JOIN pg_publication_tables p USING (pubname),
       format('%I.%I', $2::text, $3::text) AS wanted, format('%I.%I', p.schemaname, p.tablename) AS published
  WHERE pubname = $1 AND (published = wanted OR pg_partition_root(to_regclass(published)) = to_regclass(wanted))
  LIMIT 1`

/** Undefined when the table is not in the publication. */
export async function published(
  db: PostgresCatalog,
  publication: string,
  table: TableId,
): Promise<Published | undefined> {
  const [row] = await db.query(publishedSql, [publication, table.schema, table.name])
  if (!row) return undefined
  const facts = JSON.parse(String(row.facts))
  return {
    withheld: operations.filter((operation) => !facts[`pub${operation}`]),
    rowFilter: facts.rowfilter ?? undefined,
    columns: facts.attnames,
  }
}
