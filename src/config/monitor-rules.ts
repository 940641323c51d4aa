// What a pair's rules mean for one table.
import { escapeRegExp } from '../model/wording.js'
import type { CheckName, CheckRules, Checks } from './monitor-checks.js'
import type { DeclaredDifferences, PairOptions } from './monitor-options.js'

export interface MonitorRules extends DeclaredDifferences {
  checks: Checks
  targetTable: string
}

/** A shell's pattern, with `*`, `?`, `[abc]` and `[!abc]`, in which a dot or a slash is nothing special. */
export function matches(name: string, glob: string): boolean {
  const pattern = glob.replace(/\[(!?)(\]?[^\]]*)\]|\*+|[^\w]/gu, (token, not?: string, set?: string) => {
    if (set !== undefined) return `[${not && '^'}${set.replace(/[\\\]^[]/g, '\\$&')}]`
    if (token.startsWith('*')) return '.*'
    return token === '?' ? '.' : escapeRegExp(token)
  })
  return new RegExp(`^${pattern}$`, 'su').test(name)
}

export function isGlob(glob: string): boolean {
  try {
    matches('', glob)
    return true
  } catch {
    return false
  }
}

export function isChosen({ tables }: PairOptions, name: string): boolean {
  const includes = tables?.filter((glob) => !glob.startsWith('!')) ?? []
  if (tables?.some((glob) => glob.startsWith('!') && matches(name, glob.slice(1)))) return false
  return includes.length === 0 || includes.some((glob) => matches(name, glob))
}

/** A pair's own options, or an override. */
export type PairRule = DeclaredDifferences & Pick<PairOptions, 'checks' | 'defaults' | 'target_table'>

export function rulesOn(pair: PairOptions, table: string): PairRule[] {
  const overrides = pair.overrides?.filter(({ match }) => [match].flat().some((glob) => matches(table, glob)))
  return [pair, ...(overrides ?? [])]
}

export function rulesFor(pair: PairOptions, table: string): MonitorRules {
  const rules = rulesOn(pair, table)
  const last = <Name extends keyof DeclaredDifferences | 'target_table'>(name: Name) =>
    rules.findLast((rule) => rule[name] !== undefined)?.[name] as PairOptions[Name]
  return {
    checks: mergeChecks(rules.map(({ checks, defaults }) => checks ?? defaults ?? {})),
    targetTable: (last('target_table') ?? '{table}').split('{table}').join(table),
    deleted: last('deleted'),
    ignore_case: last('ignore_case'),
    ignore_columns: last('ignore_columns'),
    columns: Object.assign({}, ...rules.map(({ columns }) => columns)),
  }
}

export function mergeChecks(rules: CheckRules[]): Checks {
  const merged = new Map<CheckName, object>()
  for (const [name, options] of rules.flatMap(Object.entries) as [CheckName, CheckRules[CheckName]][]) {
    if (options === false) merged.delete(name)
    else merged.set(name, { ...merged.get(name), ...(options === true ? {} : options) })
  }
  return Object.fromEntries(merged)
}
