export interface Statement {
  /** From its first word on, without the semicolon. */
  text: string
  /** Where that is in the whole. */
  start: number
}

const token = new RegExp(
  [
    /--[^\n]*|\/\*/,
    /e'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"/,
    /(?<tag>\$(?:[\p{L}_][\p{L}\d_]*)?\$).*?\k<tag>/u,
    /[\p{L}\d_][\p{L}\d_$]*|\S/u,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gisu',
)

/** Splits at the semicolons at which Postgres would. */
export function statementsOf(sql: string): Statement[] {
  const statements: Statement[] = []
  const tokens = new RegExp(token)
  let start: number | undefined
  let [parentheses, blocks, previous] = [0, 0, '']
  for (let found = tokens.exec(sql); found; found = tokens.exec(sql)) {
    const word = found[0].toLowerCase()
    if (word === '/*') tokens.lastIndex = commentEnd(sql, found.index)
    if (word === '/*' || word.startsWith('--')) continue
    if (word === ';' && parentheses === 0 && blocks === 0) {
      if (start !== undefined) statements.push({ text: sql.slice(start, found.index), start })
      start = undefined
    } else start ??= found.index
    parentheses += Number(word === '(') - Number(word === ')')
    // A function's body may be statements between BEGIN ATOMIC and END.
    if (blocks > 0 ? word === 'case' : word === 'atomic' && previous === 'begin') blocks++
    else if (blocks > 0 && word === 'end') blocks--
    previous = word
  }
  return start === undefined ? statements : [...statements, { text: sql.slice(start), start }]
}

/** Comments nest. */
function commentEnd(sql: string, start: number): number {
  let depth = 0
  for (const { 0: mark, index } of sql.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === '/*' ? 1 : -1
    if (depth === 0) return start + index + mark.length
  }
  return sql.length
}
