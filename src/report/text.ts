import { exactJson } from '../model/values.js'
import { formatResult } from './result-text.js'
import type { RunReport, RunResult } from './run.js'
import { origin, replayCommand, runFacts, statusWord, summarize } from './summary.js'
import { plainText, showDuration, showTime } from './wording.js'

const rule = (character: string) => character.repeat(60)

export function textReport(report: RunReport): string {
  const { total, passed, failed, verdict } = summarize(report)
  const { given = {}, added = {} } = report.connector ?? {}
  const settings = (values: object) => Object.entries(values).map(([name, value]) => `${name}=${value}`)
  const lines = [
    rule('='),
    'CDC PIPELINE VALIDATION REPORT',
    rule('='),
    `Generated: ${showTime(report.finishedAt)}`,
    ...runFacts(report).flatMap(([label, value]) => field(label, value)),
    ...field('Replay', replayCommand(report)),
    ...section('SUMMARY', [
      `Result: ${verdict}`,
      `Total: ${total}`,
      `Passed: ${passed}`,
      `Failed: ${failed}`,
      // Rounded down, so that one failure in thousands is not 100%.
      `Success rate: ${(total && Math.floor((passed * 1000) / total) / 10).toFixed(1)}%`,
    ]),
    ...section(
      'PROBLEMS',
      report.problems.flatMap((problem) => [
        ...field('Test', origin(problem)),
        ...field('Problem', problem.message),
        '',
      ]),
    ),
    ...section('CHECKS', report.results.flatMap(checkLines)),
    ...section('CONNECTOR SETTINGS, AS GIVEN', settings(given)),
    ...section('CONNECTOR SETTINGS, ADDED BY VITEST-CDC', settings(added)),
  ]
  return `${plainText(lines.join('\n')).trimEnd()}\n`
}

function checkLines(result: RunResult): string[] {
  const metrics = Object.entries(result.metrics).map(([name, value]) => {
    return `${name}=${typeof value === 'object' ? exactJson(value) : value}`
  })
  return [
    ...field('Check', result.check),
    ...field('Status', statusWord(result)),
    ...field('Expected', result.expected),
    ...field('Pair', result.pair),
    ...field('Test', origin(result)),
    ...field('Details', formatResult(result)),
    ...field('Evidence', result.evidence),
    ...field('Time', result.ms === undefined ? undefined : showDuration(result.ms)),
    ...field('Metrics', metrics.join(', ')),
    '',
  ]
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', title, rule('-'), lines.join('\n').trimEnd()] : []
}

/** Further lines are indented, so that none can pass for a field. */
function field(label: string, value: string | undefined): string[] {
  return value ? [`${label}: ${value.replace(/\n(?=.)/g, '\n  ')}`] : []
}
