import { namesOf } from '../checks/pair.js'
import { replicated } from '../checks/replicated.js'
import { sameRowCount } from '../checks/same-row-count.js'
import { errorResult } from '../checks/settle.js'
import type { Transaction } from '../model/changes.js'
import type { CheckResult } from '../model/results.js'
import type { RunResult } from '../report/run.js'
import type { PostgresTable } from '../stores/postgres/catalog.js'
import { type MutateOptions, mutate } from '../workload/mutate.js'
import { deriveSeed } from '../workload/seed.js'
import { leftOutResults } from './coverage.js'
import { assertTablesExist, type Harness } from './harness.js'
import { pairOf, type Terms, tablesOf } from './pairs.js'
import { checkPropagation } from './propagation.js'
import { progress } from './session.js'

export interface ValidateRequest extends Terms {
  /** Default: all. */
  tables?: string[]
  changes: Pick<MutateOptions, 'inserts' | 'updates' | 'deletes'>
  seed: number
}

/** Baseline, generated changes, their propagation, and the whole tables again. */
export async function* validate(harness: Harness, request: ValidateRequest): AsyncGenerator<RunResult> {
  const { db } = harness
  const source = { store: db, sourceOf: harness }
  const lake = { store: harness.lake, lakeOf: harness }
  await assertTablesExist(harness, request.tables)
  const coverage = request.tables ? undefined : await tablesOf(source, lake, {})
  const tables = (coverage?.tables ?? request.tables?.map((name) => db.table(name))) as PostgresTable[]
  yield* leftOutResults('the source', coverage?.leftOut ?? [])
  const pairs = await Promise.all(tables.map((store) => pairOf({ ...source, store }, lake, request)))

  const baseline = await phase('baseline', () =>
    Promise.all(pairs.flatMap((pair) => [sameRowCount(pair), replicated(pair)])),
  )
  yield* baseline
  if (harness.addresses.access === 'read-only') {
    return progress('the source is not declared `writable`, so only the baseline was checked')
  }
  // Each further phase would wait as long again, to say the same.
  if (baseline.some(({ status }) => status === 'lagging'))
    return progress('the pipeline is lagging, so no changes were made')

  const transactions: Transaction[] = []
  for (const pair of pairs) {
    const table = pair.source as PostgresTable
    const context = { owner: 'validate', seed: deriveSeed(request.seed, table.sqlName) }
    try {
      transactions.push(...(await mutate(db, table, request.changes, context)).transactions)
    } catch (error) {
      yield { ...errorResult(namesOf('change_propagation', pair), error), test: 'changes' }
    }
  }
  const wanted = new Set(tables.map(({ sqlName }) => sqlName))
  const ours = transactions.map((transaction) => ({
    ...transaction,
    changes: transaction.changes.filter(({ table }) => wanted.has(db.table(table).sqlName)),
  }))
  if (ours.length === 0) return
  const propagation = await phase('changes', () =>
    checkPropagation({ transactions: ours }, source, lake, request),
  )
  yield* propagation
  if (propagation.some(({ status }) => status === 'lagging')) return

  // A writer can also damage rows that were not changed.
  const final = pairs.map(async (pair) => ({ ...(await replicated(pair)), ...namesOf('final_state', pair) }))
  yield* await phase('after the changes', () => Promise.all(final))
}

async function phase(test: string, check: () => Promise<CheckResult[]>): Promise<RunResult[]> {
  const started = Date.now()
  return (await check()).map((result) => ({ ...result, test, ms: Date.now() - started }))
}
