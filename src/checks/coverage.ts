import type { Coverage } from '../compare/plan.js'
import type { CheckResult } from '../model/results.js'
import { counted, showNumber } from '../report/wording.js'

/** Adds to a verdict what its comparison left out, and the columns that it paired under another name. */
export function withCoverage<T extends Pick<CheckResult, 'status' | 'message' | 'metrics'>>(
  verdict: T,
  { renamed = {}, ignored = [], filtered }: Coverage = {},
): T {
  const matches = Object.entries(renamed).map(([name, target]) => `'${name}' as '${target}'`)
  const { source = 0, target = 0, isAll = false } = filtered ?? {}
  const rows = `${counted(source, 'row')} of the source and ${showNumber(target)} of the target`
  const notes = [
    source + target > 0 && `The filter left out ${isAll ? `every row: ${rows}` : rows}.`,
    ignored.length > 0 && `Not compared: ${ignored.map((name) => `'${name}'`).join(', ')}.`,
    matches.length > 0 && `The target has ${matches.join(', ')}.`,
  ].filter(Boolean)
  if (notes.length === 0) return verdict
  const opening = isAll && verdict.status === 'ok' ? 'No row was compared' : verdict.message
  return {
    ...verdict,
    message: [opening.replace(/\.?$/, '.'), ...notes].join(' '),
    metrics: {
      ...verdict.metrics,
      ...(source + target > 0 && { filtered_source_rows: source, filtered_target_rows: target }),
      ...(ignored.length > 0 && { ignored_columns: ignored }),
      ...(matches.length > 0 && { renamed_columns: renamed }),
    },
  }
}

/** The metrics that `withCoverage` added. */
export function coverageIn(metrics: CheckResult['metrics']): CheckResult['metrics'] {
  return Object.fromEntries(
    Object.entries(metrics).filter(([name]) => /^(filtered|ignored|renamed)_/.test(name)),
  )
}
