import { Option } from 'commander'
import { resultsJson } from '../report/json.js'
import { formatLine, formatResult } from '../report/result-text.js'
import type { RunReport } from '../report/run.js'
import { maskSecrets } from '../report/secrets.js'
import { exitCodeOf, hasPassed, summarize } from '../report/summary.js'

export const jsonOption = new Option('--json', 'print the results as one JSON array')

/** Prints the results, and sets the exit code. */
export function present(
  report: Pick<RunReport, 'results' | 'problems' | 'seed'>,
  json = false,
  layout?: (results: RunReport['results']) => string,
): void {
  const { problems, seed } = report
  const results = report.results.map((result) => ({ ...result, message: maskSecrets(result.message) }))
  for (const { message } of problems) process.stderr.write(`vitest-cdc: ${maskSecrets(message)}\n`)
  process.exitCode = problems.length > 0 ? 2 : exitCodeOf(results.filter((result) => !result.expected))
  if (json) console.log(resultsJson(results))
  if (json || results.length === 0) return
  if (layout) return void console.log(layout(results))

  const details = results
    .filter((result) => !hasPassed(result) && (result.findings.length > 0 || result.message.includes('\n')))
    .map((result) => `${result.check}: ${result.pair}\n\n${formatResult(result, { seed })}`)
  console.log([results.map(formatLine).join('\n'), ...details, summarize(report).verdict].join('\n\n'))
}
