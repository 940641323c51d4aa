import { join } from 'node:path'
import { expect, type MatcherState } from 'vitest'
import { CdcError } from '../model/errors.js'
import type { CheckResult } from '../model/results.js'
import { note, outgoing } from '../report/output.js'
import { redactResult } from '../report/redact.js'
import { formatResult } from '../report/result-text.js'
import type { RunResult } from '../report/run.js'
import { hasPassed } from '../report/summary.js'
import { callingScope, guardAwait } from './await-guard.js'
import { host } from './fixtures.js'
import { link, type Scope } from './scope.js'

export interface MatcherCall {
  subject: unknown
  args: unknown[]
  isNot: boolean
  /** When a wait must end, in milliseconds since 1970. */
  latest?: number
}

/** Runs the checks behind a matcher. It throws when it is misused. */
export type MatcherJob = (call: MatcherCall) => Promise<CheckResult[]>

export function defineMatchers(jobs: Record<string, MatcherJob>): void {
  for (const [name, job] of Object.entries(jobs)) {
    expect.extend({
      [name](this: MatcherState, subject: unknown, ...args: unknown[]) {
        const scope = callingScope(name)
        return judge(name, this.isNot, scope, () =>
          job({ subject, args, isNot: this.isNot, latest: scope.latest }),
        )
      },
    })
    guardAwait(name)
  }
}

async function judge(name: string, isNot: boolean, scope: Scope, check: () => Promise<CheckResult[]>) {
  const started = Date.now()
  const all = (await check()).map((result) => outgoing(redactResult(result, link()?.reports.redact)))
  await record(all, scope, { ms: Date.now() - started, ...(isNot && { expected: 'under .not' }) })
  const skipped = all.filter(({ status }) => status === 'skipped')
  for (const { message } of skipped) await annotate(message, scope)

  const results = all.filter(({ status }) => status !== 'skipped')
  const undecided = results.filter(({ status }) => status !== 'ok' && status !== 'fail')
  const faulty = results.filter(({ status }) => status !== 'ok')
  const isMet = results.length > 0 && undecided.length === 0 && faulty.length > 0 === Boolean(isNot)
  const shown = isNot ? (undecided.length > 0 ? undecided : results) : faulty
  return {
    pass: isMet !== Boolean(isNot),
    message: () => failureText(`${isNot ? 'not.' : ''}${name}`, [...skipped, ...shown], scope),
  }
}

/** Vitest takes annotations only while a test's own function runs. */
async function annotate(message: string, { test }: Scope): Promise<void> {
  if (test?.result?.state === 'run') await test.context.annotate(message, 'notice')
  else note(message)
}

/** For a check that is no matcher's. One that was skipped, or that failed as expected, is returned. */
export async function assertPassed(scope: Scope, check: () => Promise<RunResult>): Promise<RunResult> {
  const started = Date.now()
  const result = outgoing(redactResult(await check(), link()?.reports.redact))
  await record([result], scope, { ms: Date.now() - started })
  if (hasPassed(result) || result.status === 'skipped') return result
  const text = formatResult(result, { seed: scope.seed, report: reportPath() })
  throw new CdcError(`${result.pair}\n\n${text}\n`)
}

async function record(results: CheckResult[], { test }: Scope, facts: object): Promise<void> {
  if (!link()) return
  const origin = { test: test?.fullTestName, file: test?.file.name, ...facts }
  await host().record(
    results.map((result) => ({ ...result, ...origin })),
    test?.id,
  )
}

function failureText(call: string, results: CheckResult[], { seed }: Scope): string {
  const pointers = { seed, report: reportPath() }
  const texts = results.map((result) => {
    if (result.status === 'skipped') return `Skipped: ${result.message}`
    const [subject, target = ''] = result.pair.split(' → ')
    const text = formatResult(result, result === results.at(-1) ? pointers : {})
    return `expect(${subject}).${call}(${target})\n\n${text}`
  })
  return `${texts.join('\n\n')}\n`
}

function reportPath(): string | undefined {
  const reports = link()?.reports
  if (!reports) return undefined
  const page = reports.formats?.includes('html') === false ? '' : 'index.html'
  return join(reports.dir ?? 'reports', 'latest', page)
}
