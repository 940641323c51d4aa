import type { Route } from '../checks/route.js'
import type { TableOptions } from '../config/options.js'
import { optionsFor } from '../config/tables.js'
import { qualified, type TableId } from '../model/table-id.js'
import { openLake } from '../stores/lake/lake.js'
import { openPostgres, type PostgresCatalog, type PostgresTable } from '../stores/postgres/catalog.js'
import type { Catalog, Table } from '../stores/store.js'
import type { Barrier } from '../sync/barrier.js'
import type { PipelineFaults } from './faults.js'
import { type PipelineAddresses, targetNameOf } from './pipeline.js'

/** Both ends of a running pipeline, and its barrier. */
export interface Harness {
  addresses: PipelineAddresses
  barrier: Barrier
  faults: Omit<PipelineFaults, 'heal'>
  tables: Record<string, TableOptions>
  db: PostgresCatalog
  lake: Catalog
  close(): Promise<void>
}

export function openHarness(parts: Pick<Harness, 'addresses' | 'barrier' | 'faults' | 'tables'>): Harness {
  const db = openPostgres(parts.addresses.source)
  const lake = openLake(parts.addresses.lake, parts.addresses.s3)
  const close = async () => {
    await Promise.all([db.close(), lake.close()])
  }
  return { ...parts, db, lake, close }
}

export function idOf({ schemaName, name }: PostgresTable): TableId {
  return { schema: schemaName, name }
}

function distinct(tables: TableId[]): TableId[] {
  return [...new Map(tables.map((table) => [qualified(table), table])).values()]
}

/** The tables of the source's own schema and those that the options name, but for the skipped ones. */
export async function sourceTables({ db, tables }: Harness): Promise<PostgresTable[]> {
  const all = [...(await db.tables()), ...Object.keys(tables).filter((name) => name.includes('.'))]
  const byName = new Map(all.map((name) => db.table(name)).map((table) => [table.sqlName, table]))
  return [...byName.values()].filter((table) => !optionsFor(tables, idOf(table), db.schema).skip)
}

export function targetOf({ addresses, db, lake, tables }: Harness, table: TableId): Table {
  return lake.table(targetNameOf(addresses, tables, table, db.schema))
}

/** The route to a lake table from the source tables that feed it, or else from `source`. */
export async function routeTo(harness: Harness, target: Table, source?: TableId): Promise<Route | undefined> {
  const candidates = distinct([...(await sourceTables(harness)).map(idOf), ...(source ? [source] : [])])
  const named = candidates.filter((table) => targetOf(harness, table).address === target.address)
  const feeders = named.length > 0 || !source ? named : [source]
  return feeders.length > 0 ? routeFrom(harness, feeders, source) : undefined
}

export function routeFrom(
  { barrier, db, addresses }: Harness,
  feeders: TableId[],
  alsoRead?: TableId,
): Route {
  const { access, kafka, connector } = addresses
  const tables = distinct(alsoRead ? [...feeders, alsoRead] : feeders)
  return { barrier, db, feeders, tables, own: access === 'own', kafka, connector }
}
