// Under which names Postgres sends a table's changes: its own, or those of its partitions.
import { batched } from '../../clients/poll.js'
import { qualified, type TableId } from '../../model/table-id.js'
import type { PostgresCatalog } from '../../stores/postgres/catalog.js'

interface Sender extends TableId {
  isPublished: boolean
}

interface Relation extends Sender {
  isPartitioned: boolean
  partitions: Relation[]
}

// pg_publication_tables lists the names that changes are sent under, whatever publish_via_partition_root is.
const relationsSql = `
  SELECT c.oid AS id, n.nspname AS schema, c.relname AS name, c.relkind = 'p' AS partitioned, i.inhparent AS parent,
         (n.nspname, c.relname) IN (SELECT schemaname, tablename FROM pg_publication_tables WHERE pubname = ANY ($1::text[])) AS published
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  LEFT JOIN pg_inherits i ON i.inhrelid = c.oid AND c.relispartition
  WHERE c.relkind IN ('r', 'p', 'f') AND (c.relispartition OR c.relname = ANY ($2::text[]))
  ORDER BY 2, 3`

/** By qualified name: the tables of these names, and every partition. */
async function relations(source: PostgresCatalog, publications: string[], names: string[]) {
  const rows = await source.query(relationsSql, [publications, names])
  const byId = new Map<unknown, Relation>()
  for (const { id, schema, name, partitioned, published } of rows) {
    const table = { schema: String(schema), name: String(name) }
    byId.set(id, {
      ...table,
      isPartitioned: partitioned === true,
      isPublished: published === true,
      partitions: [],
    })
  }
  for (const { id, parent } of rows) byId.get(parent)?.partitions.push(byId.get(id) as Relation)
  return new Map([...byId.values()].map((relation) => [qualified(relation), relation]))
}

/**
 * For a table: each published relation at or below it, and each leaf that none of them covers. Tables that
 * are asked about together cost one query.
 */
export function sendersIn(
  source: PostgresCatalog,
  publications: string[],
): (table: TableId) => Promise<Sender[]> {
  const relationsWith = batched((names: string[]) => relations(source, publications, names))
  const sendersOf = (relation: Relation): Sender[] =>
    relation.isPublished || !relation.isPartitioned ? [relation] : relation.partitions.flatMap(sendersOf)
  return async (table) => {
    const relation = (await relationsWith(table.name)).get(qualified(table))
    return relation ? sendersOf(relation) : [{ ...table, isPublished: false }]
  }
}
