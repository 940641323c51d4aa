import type { CheckResult } from '../model/results.js'
import { oneLine } from '../model/wording.js'
import { formatResult } from './result-text.js'
import { statusLabels } from './summary.js'

/** A line for each result, and then the rows behind those that did not pass. */
export function monitorText(results: CheckResult[]): string {
  const width = (field: 'pair' | 'check') =>
    results.reduce((most, result) => Math.max(most, oneLine(result[field]).length), 0)
  const [pairWidth, checkWidth] = [width('pair'), width('check')]
  const lines = results.map(({ status, pair, check, message }) => {
    return `${statusLabels[status].monitor}  ${oneLine(pair).padEnd(pairWidth)}  ${check.padEnd(checkWidth)}  ${oneLine(message.replaceAll('\n', ' '))}`
  })
  const details = results
    .filter(({ status, findings }) => status !== 'ok' && findings.length > 0)
    .map((result) => `${oneLine(result.pair)} ${result.check}\n${formatResult({ ...result, message: '' })}`)
  return [lines.join('\n'), ...details].join('\n\n')
}
