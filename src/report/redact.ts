import { redacted, redactsAnything } from '../model/quoted-values.js'
import type { CheckResult, Finding } from '../model/results.js'
import type { Value } from '../model/values.js'

export { redacted, redactsAnything }

/** Their cells hold type names, not data. */
export function isAboutSchema({ kind }: Finding): boolean {
  return kind === 'missing_column' || kind === 'column_type'
}

/** The result without the values of the named columns, or of all columns. */
export function redactResult<T extends CheckResult>(result: T, redact: boolean | string[] | undefined): T {
  if (!redactsAnything(redact)) return result
  // Hiding too much is the safe side: letter case is ignored, and `users.email` hides every `email`.
  const isHidden = (column: string) => {
    return (
      redact === true || redact.some((name) => `.${name}`.toLowerCase().endsWith(`.${column}`.toLowerCase()))
    )
  }
  const hide = (column: string, value: Value) => (isHidden(column) ? redacted : value)

  function redactFinding(finding: Finding): Finding {
    if (isAboutSchema(finding)) return finding
    const key = finding.key && Object.entries(finding.key).map(([name, value]) => [name, hide(name, value)])
    const columns = finding.columns?.map((cell) => {
      return { ...cell, source: hide(cell.name, cell.source), target: hide(cell.name, cell.target) }
    })
    return { ...finding, key: key && Object.fromEntries(key), ...(columns && { columns }) }
  }

  // An error of DuckDB's that was not worded by `messageOf` still quotes the value that it could not read.
  const message = result.message.replace(
    /((?:Conversion|Invalid Input|Out of Range) Error:)(?![^'"\n]*\[redacted\]).*/s,
    `$1 ${redacted}`,
  )
  return { ...result, message, findings: result.findings.map(redactFinding) }
}
