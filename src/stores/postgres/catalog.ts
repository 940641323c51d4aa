import type { TableSchema } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'
import type { Catalog, Table } from '../store.js'
import { createConnections, type PostgresClient, withConnection } from './connections.js'
import { describeTable } from './describe.js'
import { openSnapshot, readRows } from './snapshot.js'
import { parsePostgresUrl } from './url.js'

export type { PostgresClient } from './connections.js'
export { fromPostgresText, toPostgresText } from './text.js'

export interface PostgresCatalog extends Catalog, Pick<PostgresClient, 'query'> {
  /** The URL's schema, or `public`. */
  readonly schema: string
  /** Holds one connection. A transaction left open is rolled back, and settings are reset. */
  withClient<T>(use: (client: PostgresClient) => Promise<T>): Promise<T>
  /** `name` may be `schema.table`. Put double quotes around a part that has a dot of its own. */
  table(name: string): PostgresTable
}

export interface PostgresTable extends Table {
  readonly schemaName: string
  /** Without the schema. */
  readonly name: string
  /** Qualified and quoted. */
  readonly sqlName: string
  readonly catalog: PostgresCatalog
  describe(): Promise<TableSchema>
}

const tablesQuery = `
  SELECT c.relname AS name FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE n.nspname = $1 AND c.relkind IN ('r', 'p') AND NOT c.relispartition ORDER BY c.relname`

/** `url` is `postgres://user:password@host:port/database[/schema]`, with libpq's parameters. */
export function openPostgres(url: string): PostgresCatalog {
  const parsed = parsePostgresUrl(url)
  const connections = createConnections(parsed)
  const catalog: PostgresCatalog = {
    address: parsed.address,
    schema: parsed.schema ?? 'public',
    withClient: (use) => withConnection(connections, use),
    query: (sql, params) => catalog.withClient((client) => client.query(sql, params)),
    async tables() {
      const rows = await catalog.withClient((client) => client.queryText(tablesQuery, [catalog.schema]))
      return rows.map((row) => String(row.name)).map((name) => (/^"|\./.test(name) ? quoteName(name) : name))
    },
    table(qualified) {
      const { schemaName = catalog.schema, name } = splitName(qualified)
      const table: PostgresTable = {
        schemaName,
        name,
        sqlName: `${quoteName(schemaName)}.${quoteName(name)}`,
        address: `${parsed.databaseAddress}/${schemaName}.${name}`,
        catalog,
        describe: () => catalog.withClient((client) => describeTable(client, table)),
        snapshot: () => openSnapshot(connections, table),
        rows: () => withConnection(connections, (connection) => readRows(connection, table)),
      }
      return table
    },
    close: connections.close,
  }
  return catalog
}

const namePart = '"(?:[^"]|"")+"|[^.]+'
const qualifiedName = new RegExp(`^(?:(${namePart})\\.)??(${namePart})$`, 's')

function splitName(qualified: string): { schemaName?: string; name: string } {
  const [, schemaName, name = qualified] = qualifiedName.exec(qualified) ?? []
  const unquote = (part: string) => (/^".+"$/s.test(part) ? part.slice(1, -1).replaceAll('""', '"') : part)
  return { schemaName: schemaName && unquote(schemaName), name: unquote(name) }
}
