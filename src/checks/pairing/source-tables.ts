import type { TableOptions } from '../../config/options.js'
import { optionsFor } from '../../config/tables.js'
import { qualified, type TableId } from '../../model/table-id.js'
import type { Barrier } from '../../pipeline/barrier.js'
import type { PipelineFaults } from '../../pipeline/outages.js'
import { type PipelineAddresses, targetNameOf } from '../../pipeline/through-kafka.js'
import { openLake } from '../../stores/lake/lake.js'
import { openPostgres, type PostgresCatalog, type PostgresTable } from '../../stores/postgres/catalog.js'
import type { Catalog, ListedSchema, Table } from '../../stores/store.js'
import type { Route } from '../route.js'
import { assertNamesMatch, type Coverage, coverageOf } from './coverage.js'

/** Both ends of a running pipeline, and its barrier. */
export interface Harness {
  addresses: PipelineAddresses
  barrier: Barrier
  faults: Omit<PipelineFaults, 'heal'>
  tables: Record<string, TableOptions>
  schemas?: string[]
  db: PostgresCatalog
  lake: Catalog
  close(): Promise<void>
}

export function openHarness(parts: Omit<Harness, 'db' | 'lake' | 'close'>): Harness {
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

async function everyTable({ db }: Harness): Promise<TableId[]> {
  return (await db.listSchemas()).flatMap(({ tables }) =>
    tables.map(({ schema, name }) => ({ schema, name })),
  )
}

/** Refuses names in `tables`, or in `asked`, that are no table's. */
export async function assertTablesExist(harness: Harness, asked: string[] = []): Promise<void> {
  await assertNamesMatch('tables', Object.keys(harness.tables), harness.db)
  await assertNamesMatch('--table', asked, harness.db)
}

/** The tables of every schema that the pipeline carries. One that it misses in such a schema will fail. */
export async function sourceTables(harness: Harness): Promise<Coverage<PostgresTable>> {
  const { db, schemas, tables } = harness
  const listed = await db.listSchemas()
  const reasons = await Promise.all(listed.map((schema) => whyUncarried(harness, schema)))
  // A pipeline that carries nothing is broken, and its own schema's tables show how.
  const carriesNone = reasons.every(Boolean)
  const excludes = (schema: ListedSchema) =>
    carriesNone && schema.name === db.schema ? undefined : reasons[listed.indexOf(schema)]
  const coverage = coverageOf(listed, { schemas, tables, ownSchema: db.schema, excludes })
  return { ...coverage, tables: coverage.tables.map((table) => db.table(table)) }
}

async function whyUncarried(harness: Harness, { name, tables }: ListedSchema): Promise<string | undefined> {
  const { db, barrier, addresses, lake } = harness
  if (!db.schemas)
    return name === db.schema ? undefined : `the source's address names the schema ${db.schema}`
  if (!addresses.kafka || !addresses.connector) {
    // Only the lake can tell what a pipeline of unknown settings carries.
    const folders = name === db.schema ? undefined : await lake.tables()
    const isThere = !folders || tables.some((table) => folders.includes(targetOf(harness, table).name))
    return isThere ? undefined : `the lake has no table of the schema ${name}`
  }
  const reasons = await Promise.all(
    tables.flatMap(({ extension, ...table }) => (extension ? [] : barrier.ignores(table))),
  )
  if (reasons.includes(undefined)) return undefined
  return `the pipeline carries no table of the schema ${name}`
}

export function targetOf({ addresses, db, lake, tables }: Harness, table: TableId): Table {
  return lake.table(targetNameOf(addresses, tables, table, db.schema))
}

/** The route to a lake table from the source tables that feed it, or else from `source`. */
export async function routeTo(harness: Harness, target: Table, source?: TableId): Promise<Route | undefined> {
  const { db, tables } = harness
  const listed = (await everyTable(harness)).filter((table) => !optionsFor(tables, table, db.schema).skip)
  const candidates = distinct([...listed, ...(source ? [source] : [])])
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
