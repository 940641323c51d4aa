import { messageOf } from '../model/errors.js'
import { ChangeRefused, type Op } from './change-refused.js'
import { deriveSeed } from './seed.js'
import type { WriteSession } from './session.js'
import type { TableRules } from './table-rules.js'

/** What the refusals so far say about the next attempt. */
export interface Feedback {
  /** The columns of constraints that have refused several attempts. */
  oftenRefused: string[]
  /** Columns that have run out of values: all were taken, or were the row's own already. */
  exhausted: string[]
  /** The columns concerned in the last refusal, once several attempts have been refused. */
  lastRefused: string[]
  taken: Set<string>
  /** How many more searches for a row that meets the checks may fail. */
  searches: number
}

/** An error of Postgres's, as its driver gives it. */
interface PostgresError {
  code: string
  severity: string
  constraint?: string
  column?: string
  routine?: string
}

interface FailedAttempt {
  failure: PostgresError | ChangeRefused | string
  columns: string[]
}

const mostAttempts = 200
const attemptsBeforeAdapting = 6
const mostSearches = 4
/** A parent row that cannot be made counts as this many attempts, as it was retried itself. */
const costOfParent = 25

const isRowError = (error: unknown): error is PostgresError => {
  // These classes are about the connection, the transaction or the server, and not about the row.
  return (
    error instanceof Error &&
    'severity' in error &&
    'code' in error &&
    !/^(?:08|25|40|53|57|58)/.test(String(error.code))
  )
}
const isConflict = ({ code }: PostgresError) => code === '23505' || code === '23P01'
/** A missing privilege or replica identity, say. A trigger's RAISE and a policy use such codes for a bad value too. */
const refusesEveryRow = ({ code, routine = '' }: PostgresError) =>
  /^(?:0A|42|55)/.test(code) && !['exec_stmt_raise', 'ExecWithCheckOptions'].includes(routine)

/**
 * Repeats `attempt` until the database accepts it: only Postgres knows all of a table's rules.
 * An attempt that changed nothing returns the reason as a string, and is rolled back and repeated too.
 */
export async function untilAccepted<T extends object>(
  session: WriteSession,
  table: TableRules,
  op: Op,
  attempt: (feedback: Feedback) => Promise<T | string>,
): Promise<T> {
  const { client, faker } = session
  const memory = session.memory(table)
  const { taken } = memory
  const feedback: Feedback = {
    oftenRefused: [],
    exhausted: [],
    lastRefused: [],
    taken,
    searches: mostSearches,
  }
  const every = table.columns.filter(({ generated }) => !generated).map(({ name }) => name)
  const failures: FailedAttempt[] = []
  for (let spent = 0; spent < mostAttempts; spent++) {
    await client.query('SAVEPOINT attempt')
    const failure = await attempt(feedback).then(
      (result) => (typeof result === 'string' ? result : { result }),
      (error) => {
        if (error instanceof ChangeRefused || isRowError(error)) return error
        throw error
      },
    )
    if (typeof failure === 'object' && 'result' in failure) {
      await client.query('RELEASE attempt')
      return failure.result
    }
    await client.query('ROLLBACK TO attempt; RELEASE attempt')
    // Parents that this attempt made are gone again.
    session.parents.clear()

    const refusal = isRowError(failure) ? failure : undefined
    if (refusal && refusesEveryRow(refusal))
      throw new ChangeRefused(op, table.name, messageOf(refusal), undefined, refusal)
    if (failure instanceof ChangeRefused) {
      if (failure.table === table.name && failure.op === op && !failure.ofParent) throw failure
      spent += costOfParent
    }
    const named =
      table.constrained[refusal?.constraint ?? ''] ?? every.filter((name) => name === refusal?.column)
    const columns = named.length > 0 ? named : every
    failures.push({ failure, columns })
    if (refusal && !isConflict(refusal)) memory.strict = true
    if (failures.length < attemptsBeforeAdapting) continue

    feedback.lastRefused = columns
    feedback.oftenRefused = [...new Set([...feedback.oftenRefused, ...columns])]
    if (typeof failure === 'string' || (refusal && isConflict(refusal))) feedback.exhausted = columns
    if (refusal?.code === '2200H' || (named.length > 0 && refusal?.code === '23505')) {
      for (const name of columns) taken.add(name)
    }
    if (refusal && isConflict(refusal) && failures.length === attemptsBeforeAdapting) {
      // The same seed on a table that has its rows already would retrace them all.
      const [rows] = await client.queryText(`SELECT count(*) FROM ${table.ownRows}`)
      faker.seed(deriveSeed(faker.number.int(), String(rows?.count)))
    }
  }
  throw commonestRefusal(table, op, failures)
}

/** Random guesses fail for reasons of their own, so the most frequent failure is the one to report. */
function commonestRefusal(table: TableRules, op: Op, failures: FailedAttempt[]): ChangeRefused {
  const kinds = failures.map(({ failure }) =>
    isRowError(failure) ? `${failure.code} ${failure.constraint}` : messageOf(failure),
  )
  const counts = kinds.map((kind) => kinds.filter((other) => other === kind).length)
  const { failure = '', columns = [] } = failures[counts.indexOf(Math.max(...counts))] ?? {}
  if (failure instanceof ChangeRefused) return failure
  if (typeof failure === 'string') return new ChangeRefused(op, table.name, failure)
  const lead = isConflict(failure) ? 'no unused value was found in' : 'Postgres refused'
  const reason = `${lead} ${failures.length} attempts (${messageOf(failure)})`
  return new ChangeRefused(op, table.name, reason, op === 'delete' ? undefined : { give: columns }, failure)
}
