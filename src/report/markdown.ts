import { counted, oneLine, plainText, shortened } from '../model/wording.js'
import { foldResults, gravestFirst, tableOf, withLogsOnce } from './folding.js'
import { formatFold, formatLine } from './result-text.js'
import type { RunReport } from './run.js'
import { hasPassed, isFault, origin, replayCommand, statusWord, summarize } from './summary.js'

// Together these keep the summary within the 65,536 characters of a comment on GitHub.
const maxFaults = 10
const maxBlock = 4000
const maxSpan = 200

/** A summary for a pull request. Users' text is always code, where it cannot link, mention or format. */
export function markdownReport(report: RunReport): string {
  const { ok, verdict, passed, skipped } = summarize(report)
  const { problems, results } = withLogsOnce(report)
  const folds = foldResults(results.filter(isFault))
  const skips = foldResults(results.filter(({ status }) => status === 'skipped'))
  const unshown = problems.length + folds.length - maxFaults
  const faults = [
    ...problems.map((problem) => {
      return `### Problem${origin(problem) && ` in ${span(origin(problem))}`}\n\n${block(problem.message)}`
    }),
    // The gravest first, as only some are shown.
    ...gravestFirst(folds)
      .slice(0, maxFaults)
      .map((fold) => {
        const [result] = fold
        const where = [result.pair, origin(result)].filter(Boolean).map(span).join(' · ')
        return `### ${statusWord(result)} ${span(result.check)}\n\n${where}\n\n${block(formatFold(fold))}`
      }),
  ]
  const passes = report.results.filter(hasPassed).map(formatLine).join('\n')
  const replay = replayCommand(report)
  const parts = [
    `## ${ok ? '✅' : '❌'} CDC validation: ${verdict}`,
    ...faults.slice(0, maxFaults),
    unshown > 0 && `And ${unshown} more, in the full report.`,
    skipped > 0 &&
      `### ${counted(skipped, 'check')} skipped\n\n${block(skips.map((fold) => `${tableOf(fold[0])}: ${formatFold(fold)}`).join('\n\n'))}`,
    passed > 0 &&
      `<details><summary>${counted(passed, 'check')} passed</summary>\n\n${block(passes)}\n\n</details>`,
    replay && `Replay:${replay.length > maxSpan ? `\n\n${block(replay)}` : ` ${span(replay)}`}`,
  ]
  return `${parts.filter(Boolean).join('\n\n')}\n`
}

function span(text: string): string {
  const code = shortened(oneLine(text), maxSpan)
  const fence = fenceFor(code, 1)
  return fence.length > 1 ? `${fence} ${code} ${fence}` : fence + (code || ' ') + fence
}

function block(text: string): string {
  const code = shortened(plainText(text), maxBlock)
  const fence = fenceFor(code, 3)
  return `${fence}text\n${code}\n${fence}`
}

/** More backticks than the text has in a row. */
function fenceFor(code: string, atLeast: number): string {
  return '`'.repeat(Math.max(atLeast, ...(code.match(/`+/g) ?? []).map((run) => run.length + 1)))
}
