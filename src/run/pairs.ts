import type { Pair } from '../checks/pair.js'
import type { Wait } from '../checks/settle.js'
import type { TableOptions } from '../config/options.js'
import { optionsFor } from '../config/tables.js'
import type { ComparisonOptions } from '../model/comparison.js'
import { CdcError } from '../model/errors.js'
import { qualified, type TableId } from '../model/table-id.js'
import { soleTable, tableInAnyCase } from '../stores/open.js'
import type { PostgresTable } from '../stores/postgres/catalog.js'
import { type Catalog, isCatalog, type Table } from '../stores/store.js'
import { type Harness, idOf, routeTo, sourceTables, targetOf } from './harness.js'

/** One side of a comparison. */
export interface Side<Store = Catalog | Table> {
  store: Store
  /** It is, or is in, this harness's source. */
  sourceOf?: Harness
  /** It is, or is in, this harness's lake. */
  lakeOf?: Harness
  /** Literal rows. */
  literal?: boolean
}

/** The options of one comparison, and how long its caller can wait. */
export interface Terms extends Pick<Wait, 'latest' | 'once'> {
  options: ComparisonOptions
}

/** A pair for a table, or for each table of a catalog. */
export async function pairsOf(source: Side, target: Side, terms: Terms): Promise<Pair[]> {
  const tables = await tablesOf(source)
  if (tables.length > 1 && !isCatalog(target.store)) {
    throw new CdcError(
      `${source.store.address} has ${tables.length} tables, and ${target.store.address} is one. Pick a table of the source, or give the whole target.`,
    )
  }
  return Promise.all(tables.map((store) => pairOf({ ...source, store }, target, terms)))
}

export async function tablesOf({ store, sourceOf, lakeOf }: Side): Promise<Table[]> {
  if (!isCatalog(store)) return [store]
  const sole = !lakeOf && (await soleTable(store))
  if (sole) return [sole]
  const tables = sourceOf
    ? await sourceTables(sourceOf)
    : (await store.tables()).map((name) => store.table(name))
  if (tables.length > 0) return tables
  throw new CdcError(
    `${store.address} has no tables. Check its address${sourceOf ? ', or the `init` option' : ''}.`,
  )
}

export async function pairOf(source: Side<Table>, target: Side, terms: Terms): Promise<Pair> {
  const id = sourceId(source)
  const harness = source.sourceOf
  const configured = harness && id ? optionsFor(harness.tables, id, harness.db.schema) : {}
  const options = mergeOptions(configured, terms.options)
  const counterpart = { ...target, store: await counterpartIn(target, source, options) }

  const [lake, other] = target.lakeOf ? [counterpart, source] : [source, counterpart]
  const route = lake.lakeOf && (await routeTo(lake.lakeOf, lake.store, sourceId(other)))
  // No pipeline writes to literal rows or to the source.
  const isFixed =
    [source, target].every((side) => side.literal || side.sourceOf) && (source.literal || target.literal)
  return {
    name: id && id.schema !== harness?.db.schema ? qualified(id) : source.store.name,
    label: `${labelOf(source)} → ${labelOf(counterpart)}`,
    source: source.store,
    target: counterpart.store,
    options,
    wait: {
      timeout: options.timeout,
      within: options.within,
      latest: terms.latest,
      once: terms.once ?? isFixed,
      route,
    },
  }
}

export function sourceId({ store, sourceOf }: Side<Table>): TableId | undefined {
  return sourceOf && idOf(store as PostgresTable)
}

function labelOf(side: Side<Table>): string {
  const id = sourceId(side)
  return id ? qualified(id) : side.store.address
}

async function counterpartIn(target: Side, source: Side<Table>, options: ComparisonOptions): Promise<Table> {
  if (!isCatalog(target.store)) return target.store
  const id = sourceId(source)
  const known = target.lakeOf ? id && targetOf(target.lakeOf, id) : await soleTable(target.store)
  if (known && !(target.lakeOf && options.ignoreCase)) return known
  return tableNamed(target.store, known?.name ?? source.store.name, options)
}

export function tableNamed(catalog: Catalog, name: string, { ignoreCase }: ComparisonOptions): Table {
  return ignoreCase ? tableInAnyCase(catalog, name) : catalog.table(name)
}

/** `given` wins, option by option and column by column. */
export function mergeOptions(configured: TableOptions, given: ComparisonOptions): ComparisonOptions {
  const { topic, target, skip, generate, ...comparison } = configured
  const set = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined))
  const columns = (configured.columns ?? given.columns) && { ...configured.columns, ...given.columns }
  return { ...comparison, ...set, columns }
}
