// Whether a subscription's worker keeps failing on one change, and why. Postgres starts it again without end.
import type { CauseName } from '../../diagnose/cause-catalog.js'
import { CdcError, messageOf } from '../../model/errors.js'
import type { PostgresCatalog } from '../../stores/postgres/catalog.js'
import type { Progress } from '../stage.js'

export interface WorkerErrors {
  /** It only grows. A lost connection may count too. */
  count: bigint
  /** Absent where the target's log cannot be read. */
  logged?: LoggedError[]
}

interface LoggedError {
  /** Its line starts with a time and a process id, which tell it from the same error's earlier lines. */
  line: string
  message: string
  /** The table whose first copy failed, without its schema. */
  copied?: string
}

const logLine = /^.*?\b(ERROR|FATAL|LOG|CONTEXT): {2}(.*)/gm

/** The errors that arose in applying or copying a row. Those of a lost connection are not among them. */
export function workerErrorsIn(log: string): LoggedError[] {
  const lines = [...log.matchAll(logLine)]
  return lines.flatMap(([line, level, message = ''], at) => {
    const [, nextLevel, next = ''] = lines[at + 1] ?? []
    const isApplying = nextLevel === 'CONTEXT' && /^(processing remote data|COPY )/.test(next)
    const isOfWorker = level === 'ERROR' && (isApplying || message.startsWith('logical replication target'))
    return isOfWorker ? { line, message, copied: /^COPY (.+?), line/.exec(next)?.[1] } : []
  })
}

const logTailSql = `
  SELECT encode(pg_read_binary_file(path, greatest(0, (pg_stat_file(path)).size - 65536), 65536), 'escape') AS tail
  FROM pg_current_logfile('stderr') path`

/** Undefined where the server keeps no file, or our role may not read it. */
export async function serverLog(target: PostgresCatalog): Promise<string | undefined> {
  const [row] = await target.query(logTailSql).catch(() => [])
  return row?.tail?.toString()
}

const causesByMessage: [RegExp, CauseName][] = [
  [/^(duplicate key value|conflict detected|conflicting key value)/, 'apply_conflict'],
  [/^logical replication target relation .* (does not exist|is missing)/, 'ddl_not_applied'],
  // The source holds the value, so the target's column is of another type.
  [
    /out of range for type|^value too long for type|^numeric field overflow|^invalid input (syntax|value) for/,
    'ddl_not_applied',
  ],
]

/** One failure may be a deadlock or a restart, which the next attempt gets past. */
const failuresInARow = 2n

/**
 * For one wait: given the distance that remains, what has stopped the subscription, if anything has.
 * `schemaGap` stands in for a log that cannot be read.
 */
export function stopWatcher(
  errors: () => Promise<WorkerErrors>,
  schemaGap: () => Promise<string | undefined>,
): (remaining: bigint | undefined, enabled: boolean) => Promise<Progress | undefined> {
  let since: { count: bigint; remaining?: bigint; line?: string } | undefined
  const stoppedBy = (cause: CauseName, reason: string) => ({
    passed: false,
    detail: `has stopped: ${reason}`,
    stoppedBy: cause,
  })

  return async (remaining, enabled) => {
    const { count, logged } = await errors()
    const last = logged?.at(-1)
    if (!since || since.remaining !== remaining) since = { count, remaining, line: last?.line }
    const keepsFailing = count - since.count >= failuresInARow
    if (keepsFailing && last && last.line !== since.line) {
      const [, cause = 'change_refused'] =
        causesByMessage.find(([pattern]) => pattern.test(last.message)) ?? []
      return stoppedBy(cause, messageOf(new Error(last.message)))
    }
    // With disable_on_error there is no second attempt, and only the schemas still show what the first one met.
    const isUnexplained = keepsFailing && !logged
    const gap = isUnexplained || (!enabled && count > 0n) ? await schemaGap() : undefined
    if (gap) return stoppedBy('ddl_not_applied', gap)
    if (!isUnexplained) return undefined
    throw new CdcError(
      "The subscription's worker keeps failing, and its slot stands still. The target's server log has the reason, such as a conflict with a row that the target has, a constraint or a missing privilege.",
    )
  }
}
