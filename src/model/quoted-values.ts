// Errors and logs of other programs quote the values that they stumble on. Under `reports.redact`, these stay out.

export const redacted = '[redacted]'

// The plugin and the tests' own imports may each load a copy of this module.
const key = Symbol.for('vitest-cdc.hidesQuotedValues')
const holder = globalThis as { [key]?: boolean }

export function redactsAnything(redact: boolean | string[] | undefined): redact is true | string[] {
  return Array.isArray(redact) ? redact.length > 0 : redact === true
}

/** For the whole process, and for a list of columns too, as an error does not tell which column it quotes. */
export function hideQuotedValues(redact: boolean | string[] | undefined): void {
  holder[key] = redactsAnything(redact)
}

/** For a text that may quote a row and has no known form, such as what a user's function threw. */
export function mayQuoteValues(text: string): string {
  return holder[key] ? `${redacted} (run without \`reports.redact\` to read it)` : text
}

/** A message shows the lines of a log behind `  | `. */
export const logLines = /^ {2}\| .*(?:\n {2}\| .*)*/gm

export function withoutLogLines(message: string): string {
  return holder[key] ? message.replace(logLines, (log) => `  | ${mayQuoteValues(log)}`) : message
}

/** What node-postgres, mysql2 and BigQuery's client add to an error. */
interface DriverError extends Error {
  code?: unknown
  severity?: string
  position?: string
  routine?: string
  sqlState?: string
  errors?: { reason?: string }[]
}

/** The SQLSTATE classes about connections, rights, transactions and resources, whose messages hold only names. */
const aboutServer = /^(08|0A|25|28|3D|3F|40|42501|5[3578])/
const aboutQuery = /^(Binder|Catalog|Parser|IO|Out of Memory|INTERRUPT|Permission) Error: /
const duckdbFaults: Record<string, string> = {
  Conversion: 'a value cannot be cast to the type that is asked for',
  'Out of Range': 'a value is out of range',
}

/** An error's message, which under `reports.redact` says what failed without the value. */
export function quotableMessage(error: DriverError): string {
  const { message, code, sqlState } = error
  if (!holder[key]) return message
  const hidden = (words: string | undefined, otherwise: string) =>
    `${words ?? otherwise}: ${mayQuoteValues(message)}`
  // These programs word an error first, and then put the value after a colon or in quotes.
  const opening = /^[a-z][a-z /-]{8,}?(?=:| ["'])/i.exec(message)?.[0]

  if (error.severity && typeof code === 'string') {
    // A function of the user's may raise any text, with any code.
    if (/raise|assert|^PL/i.test(error.routine ?? ''))
      return hidden(undefined, `a function raised SQLSTATE ${code}`)
    // A violated constraint has its row in the detail. A fault in the query's own text has a position.
    if (aboutServer.test(code) || code.startsWith('23') || (code.startsWith('42') && error.position))
      return message
    return hidden(opening && `${opening} (SQLSTATE ${code})`, `a value was refused with SQLSTATE ${code}`)
  }
  if (sqlState)
    return aboutServer.test(sqlState) || sqlState.startsWith('42') ? message : hidden(undefined, `${code}`)
  if (aboutQuery.test(message)) return message.replace(/\n+LINE \d.*/s, '')
  const [, kind] = /^((?:Failed to [\w ]+: )?[A-Z][\w ]+) Error: /.exec(message) ?? []
  if (kind && error.name === 'Error')
    return hidden(undefined, `${kind} Error: ${duckdbFaults[kind] ?? 'a value was refused'}`)
  if (error.errors?.[0]?.reason === 'invalidQuery') return hidden(opening, 'the query failed')
  // JSON.parse and BigInt quote their input.
  return error instanceof SyntaxError ? hidden(undefined, 'a text cannot be parsed') : message
}
