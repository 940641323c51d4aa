// Under which names a table's changes reach Kafka, by the publication and the connector's lists.
import { batched } from '../../clients/poll.js'
import type { Settings } from '../../config/options.js'
import { qualified, type TableId } from '../../model/table-id.js'
import type { PostgresCatalog } from '../../stores/postgres/catalog.js'
import { filteredOut, publicationName, topicOf } from './settings.js'

export interface Capture {
  /**
   * Those that its changes reach: its own or, where Postgres publishes its partitions in its place, theirs.
   * Before the table is published, those that the connector's settings will give it.
   */
  topics: string[]
  /** Why the connector's lists leave out the table, or one of its partitions. */
  filtered?: string
  /** Why Postgres does not send the table, or one of its partitions. */
  unpublished?: string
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

/** By qualified name: the tables of these names, and every partition. */
async function relations(db: PostgresCatalog, publication: string, names: string[]) {
  const rows = await db.withClient((client) =>
    client.queryText(relationsSql, [publication, JSON.stringify(names)]),
  )
  const byId = new Map<unknown, Relation>()
  for (const { id, schema, name, partitioned, published } of rows) {
    const table = { schema: String(schema), name: String(name) }
    byId.set(id, {
      ...table,
      isPartitioned: partitioned === 't',
      isPublished: published === 't',
      partitions: [],
    })
  }
  for (const { id, parent } of rows) byId.get(parent)?.partitions.push(byId.get(id) as Relation)
  return new Map([...byId.values()].map((relation) => [qualified(relation), relation]))
}

/** Tables that are asked about together cost one query. */
export function captures(db: PostgresCatalog, settings: Settings): (table: TableId) => Promise<Capture> {
  const publication = publicationName(settings)
  const relationsWith = batched((names: string[]) => relations(db, publication ?? '', names))
  const viaRoot = settings['publish.via.partition.root']?.toLowerCase() === 'true'

  return async (table) => {
    const absent = { ...table, isPartitioned: false, isPublished: false, partitions: [] }
    const relation: Relation = (await relationsWith(table.name)).get(qualified(table)) ?? absent
    const found = sendersOf(relation)
    const willBeRoot =
      viaRoot && !found.some(({ isPublished }) => isPublished) && !filteredOut(settings, table)
    const senders = willBeRoot ? [relation] : found
    const subject = (sender: Relation) => (sender === relation ? 'it' : `its partition ${qualified(sender)}`)
    const [filtered] = senders.flatMap((sender) => filteredOut(settings, sender, subject(sender)) ?? [])
    const unsent = publication && senders.find(({ isPublished }) => !isPublished)
    const listed = senders.filter((sender) => !filteredOut(settings, sender))
    return {
      topics: [...new Set(listed.map((sender) => topicOf(settings, sender)))],
      filtered,
      unpublished: unsent ? `${subject(unsent)} is not in the publication ${publication}` : undefined,
    }
  }
}

/** Each published relation at or below this one, and each leaf that none of them covers. */
function sendersOf(relation: Relation): Relation[] {
  return relation.isPublished || !relation.isPartitioned ? [relation] : relation.partitions.flatMap(sendersOf)
}

/** Every table that the connector's lists take, whole or in part, with its topics. */
export async function capturedTables(
  db: PostgresCatalog,
  settings: Settings,
): Promise<{ table: TableId; topics: string[] }[]> {
  const captureOf = captures(db, settings)
  const tables = (await db.listSchemas())
    .flatMap((schema) => schema.tables)
    .flatMap(({ extension, ...table }) => (extension ? [] : [table]))
  const found = await Promise.all(
    tables.map(async (table) => ({ table, topics: (await captureOf(table)).topics })),
  )
  return found.filter(({ topics }) => topics.length > 0)
}
