import { replicated } from '../checks/replicated.js'
import type { TableOptions } from '../config/options.js'
import type { ComparisonOptions, Progress } from '../model/comparison.js'
import { CdcError } from '../model/errors.js'
import type { CheckResult } from '../model/results.js'
import { openCatalog, soleTable } from '../stores/open.js'
import type { Catalog, Table } from '../stores/store.js'
import { mergeOptions, pairOf, tableNamed, tablesOf } from './pairs.js'

export interface DiffRequest {
  source: string
  target: string
  /** Default: all. */
  tables?: string[]
  targetTable?: string
  options: ComparisonOptions
  /** The configuration's `tables`. */
  configured: Record<string, TableOptions>
  progress?(table: string): Progress
}

/** Compares once, or polls until equal if there is a `timeout`. */
export async function diff(request: DiffRequest): Promise<CheckResult[]> {
  const [source, target] = await Promise.all([openCatalog(request.source), openCatalog(request.target)])
  try {
    const [tables, sole] = await Promise.all([chosenTables(source, request), soleTable(target)])
    const only =
      request.targetTable === undefined ? sole : tableNamed(target, request.targetTable, request.options)
    const inTurn = oneAtATime()
    const checks = (only ? [oneOf(tables, only, request)] : tables).map(async (table) => {
      const configured = configuredFor(table, request)
      const options = mergeOptions(configured, request.options)
      const counterpart = only ?? tableNamed(target, configured.target ?? table.name, options)
      const pair = await pairOf({ store: table }, { store: counterpart }, { options, once: !options.timeout })
      return replicated({ ...pair, source: inTurn(table), progress: request.progress?.(pair.name) })
    })
    return await Promise.all(checks)
  } finally {
    await Promise.all([source.close(), target.close()])
  }
}

/** Has tables wait for each other's snapshots to close, so that one comparison's limits hold for the whole run. */
function oneAtATime(): (table: Table) => Table {
  let last = Promise.resolve()
  return (table) => ({
    ...table,
    async snapshot() {
      const earlier = last
      let done = () => {}
      last = new Promise((resolve) => {
        done = resolve
      })
      try {
        await earlier
        const snapshot = await table.snapshot()
        return { ...snapshot, close: () => snapshot.close().finally(done) }
      } catch (error) {
        done()
        throw error
      }
    },
  })
}

async function chosenTables(source: Catalog, request: DiffRequest): Promise<Table[]> {
  if (!request.tables)
    return (await tablesOf({ store: source })).filter((table) => !configuredFor(table, request).skip)
  const sole = await soleTable(source)
  return sole ? [sole] : request.tables.map((name) => tableNamed(source, name, request.options))
}

/** The source table for a target that is one table. */
function oneOf(tables: Table[], target: Table, request: DiffRequest): Table {
  const namesake = request.tables ? undefined : tables.find(({ name }) => name === target.name)
  const table = tables.length === 1 ? tables[0] : namesake
  if (table) return table
  throw new CdcError(
    `${target.address} is one table, and the source has ${tables.length}. Pick one with --table.`,
  )
}

function configuredFor(table: Table, { configured }: DiffRequest): TableOptions {
  const names = ['schemaName' in table ? `${table.schemaName}.${table.name}` : '', table.name]
  const name = names.find((candidate) => Object.hasOwn(configured, candidate))
  return name === undefined ? {} : (configured[name] ?? {})
}
