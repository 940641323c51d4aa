// Under which names a table's changes reach Kafka, by the publication and the connector's lists.
import { batched } from '../clients/poll.js'
import type { Settings } from '../config/options.js'
import { qualified, type TableId } from '../model/table-id.js'
import type { PostgresCatalog } from '../stores/postgres/catalog.js'
import { filteredOut, publicationName } from './connector-settings.js'

export interface Capture {
  /** The table itself or, where Postgres publishes its partitions in its place, those. Each has a topic. */
  sentAs: TableId[]
  /** Why some or all of its changes never reach Kafka. */
  gap?: string
}

interface Relation extends TableId {
  isPartitioned: boolean
  isPublished: boolean
  partitions: Relation[]
}

// pg_publication_tables lists the names that changes are sent under, whatever publish_via_partition_root is.
const relationsSql = `
  SELECT c.oid AS id, n.nspname AS schema, c.relname AS name, c.relkind = 'p' AS partitioned, i.inhparent AS parent,
         (n.nspname, c.relname) IN (SELECT schemaname, tablename FROM pg_publication_tables WHERE pubname = $1) AS published
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  LEFT JOIN pg_inherits i ON i.inhrelid = c.oid AND c.relispartition
  WHERE c.relkind IN ('r', 'p', 'f') AND (c.relispartition OR c.relname IN (SELECT json_array_elements_text($2::json)))
  ORDER BY 2, 3`

/** Tables that are asked about together cost one query. */
export function captures(db: PostgresCatalog, settings: Settings): (table: TableId) => Promise<Capture> {
  const publication = publicationName(settings)
  const relationsWith = batched(async (names: string[]) => {
    const rows = await db.withClient((client) =>
      client.queryText(relationsSql, [publication ?? '', JSON.stringify(names)]),
    )
    const byId = new Map<unknown, Relation>()
    for (const { id, schema, name, partitioned, published } of rows) {
      const isPartitioned = partitioned === 't'
      // The other decoders have no publication, and send each leaf under its own name.
      const isPublished = publication ? published === 't' : !isPartitioned
      byId.set(id, { schema: String(schema), name: String(name), isPartitioned, isPublished, partitions: [] })
    }
    for (const { id, parent } of rows) byId.get(parent)?.partitions.push(byId.get(id) as Relation)
    return new Map([...byId.values()].map((relation) => [qualified(relation), relation]))
  })

  return async (table) => {
    const relation = (await relationsWith(table.name)).get(qualified(table))
    const senders = relation ? sendersOf(relation) : []
    const unpublished = `it is not in the publication ${publication}`
    // With no partition yet, a table has no change to lose.
    if (relation?.isPartitioned && senders.length === 0) return { sentAs: [] }
    if (!senders.some(({ isPublished }) => isPublished)) {
      return { sentAs: [], gap: filteredOut(settings, table) ?? (publication && unpublished) }
    }
    const gapOf = (sender: Relation) => (sender.isPublished ? filteredOut(settings, sender) : unpublished)
    const sentAs = senders.filter((sender) => !gapOf(sender)).map(({ schema, name }) => ({ schema, name }))
    const lost = senders.find(gapOf)
    const gap =
      lost &&
      (lost === relation
        ? gapOf(lost)
        : `its changes are sent by partition, and ${qualified(lost)} is lost, as ${gapOf(lost)}`)
    return { sentAs, gap }
  }
}

/** Each published relation at or below this one, and each leaf that none of them covers. */
function sendersOf(relation: Relation): Relation[] {
  return relation.isPublished || !relation.isPartitioned ? [relation] : relation.partitions.flatMap(sendersOf)
}

const tablesSql = `
  SELECT n.nspname AS schema, c.relname AS name FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
  ORDER BY 1, 2`

/** In every schema. A partition is a part of its table. */
export async function sourceTables(db: PostgresCatalog): Promise<TableId[]> {
  return (await db.query(tablesSql)).map(({ schema, name }) => ({
    schema: String(schema),
    name: String(name),
  }))
}
