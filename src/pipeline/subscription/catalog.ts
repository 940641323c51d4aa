// What the target's catalog says of a subscription.
import { CdcError } from '../../model/errors.js'
import { qualified } from '../../model/table-id.js'
import type { PostgresCatalog } from '../../stores/postgres/catalog.js'

interface Subscription {
  enabled: boolean
  slot: string
  publications: string[]
  /** The qualified names of its tables, and whether each one's first copy is done. */
  isReady: Map<string, boolean>
}

// Other columns, such as the connection string, may be read by a superuser only.
const subscriptionsSql = `
  SELECT subname AS name, subenabled AS enabled, subslotname AS slot, subpublications::text[] AS publications,
    (SELECT json_agg(json_build_object('schema', n.nspname, 'name', c.relname, 'ready', r.srsubstate = 'r'))
     FROM pg_subscription_rel r JOIN pg_class c ON c.oid = r.srrelid JOIN pg_namespace n ON n.oid = c.relnamespace
     WHERE r.srsubid = s.oid) AS tables
  FROM pg_subscription s WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())`

export async function readSubscription(target: PostgresCatalog, name: string): Promise<Subscription> {
  const rows = await target.query(subscriptionsSql)
  const row = rows.find((candidate) => candidate.name === name)
  if (!row) {
    const known = rows.map((other) => other.name).join(', ') || 'none'
    throw new CdcError(`${target.address} has no subscription named ${name}. It has ${known}.`)
  }
  const tables: { schema: string; name: string; ready: boolean }[] = JSON.parse(String(row.tables)) ?? []
  return {
    enabled: row.enabled === true,
    slot: String(row.slot),
    publications: row.publications as string[],
    isReady: new Map(tables.map((table) => [qualified(table), table.ready])),
  }
}

/** How often its workers have failed to apply a change, and to copy a table. Postgres counts that from 15 on. */
export async function errorCounts(
  target: PostgresCatalog,
  name: string,
): Promise<Record<'apply' | 'copy', bigint> | undefined> {
  const [view] = await target.query("SELECT to_regclass('pg_stat_subscription_stats') AS name")
  if (!view?.name) return undefined
  const sql =
    'SELECT apply_error_count AS apply, sync_error_count AS copy FROM pg_stat_subscription_stats WHERE subname = $1'
  return (await target.query(sql, [name]))[0] as Record<'apply' | 'copy', bigint> | undefined
}

const columnsSql = `
  SELECT n.nspname AS schema, c.relname AS name,
    ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p')`

// Before Postgres 15 a publication has no column lists, and the view no `attnames`.
const publishedSql = `
  SELECT schemaname AS schema, tablename AS name,
    ARRAY(SELECT attname::text FROM pg_attribute
          WHERE attrelid = format('%I.%I', schemaname, tablename)::regclass AND attnum > 0 AND NOT attisdropped
            AND attgenerated = '' AND coalesce(to_jsonb(p) -> 'attnames' ? attname, true)) AS columns
  FROM pg_publication_tables p WHERE pubname = ANY ($1::text[]) ORDER BY 1, 2`

/** For each published table, by qualified name, what the target lacks of it. */
export async function schemaGaps(
  source: PostgresCatalog,
  target: PostgresCatalog,
  { publications }: Subscription,
): Promise<Map<string, string>> {
  const [published, present] = await Promise.all([
    source.query(publishedSql, [publications]),
    target.query(columnsSql),
  ])
  const columnsIn = (rows: typeof present) =>
    new Map(
      rows.map(({ schema, name, columns }) => [
        qualified({ schema: String(schema), name: String(name) }),
        columns as string[],
      ]),
    )
  const copies = columnsIn(present)
  const gaps = [...columnsIn(published)].flatMap(([table, columns]): [string, string][] => {
    const lacking = columns.filter((column) => !copies.get(table)?.includes(column))
    if (!copies.has(table)) return [[table, `the target has no table ${table}`]]
    return lacking.length > 0 ? [[table, `the target's ${table} has no column ${lacking.join(', ')}`]] : []
  })
  return new Map(gaps)
}
