import { dirname, resolve } from 'node:path'
import { CdcError } from '../model/errors.js'
import { type CheckName, type CheckRules, neededOptions } from './monitor-checks.js'
import { anchorKey, type MonitorOptions, monitorSchema, type PairOptions } from './monitor-options.js'
import { isGlob, mergeChecks } from './monitor-rules.js'
import { nearest } from './nearest.js'
import {
  type GivenOptions,
  isPlainObject,
  type Mistake,
  refusal,
  validate,
  withEnvironment,
} from './validate.js'
import { readYamlFile } from './yaml-file.js'

export interface MonitoredPair extends PairOptions {
  name: string
}

export interface Monitor extends MonitorOptions {
  pairs: MonitoredPair[]
  /** The folder from which relative paths start. */
  root: string
}

/** `given` replaces the file's top-level keys, whose variables then need not be set. */
export async function loadMonitor(file: string, given: Partial<MonitorOptions> = {}): Promise<Monitor> {
  const { value, where } = await readYamlFile(file, 'config', 'all')
  if (!isPlainObject(value)) throw new CdcError(`${file}: expected \`connections\` and \`pairs\` at the top.`)
  const stored = Object.fromEntries(Object.entries(value).filter(([key]) => !anchorKey.test(key)))
  return parseMonitor(withEnvironment({ value: { ...stored, ...given }, where }), dirname(resolve(file)))
}

export function parseMonitor(source: GivenOptions, root: string): Monitor {
  const options = validate(monitorSchema, source)
  const written = (source.value as MonitorOptions).pairs
  const pairs = options.pairs.map((pair, at) => ({
    ...pair,
    name: pair.name || `pair_${at}`,
    checks: inOrder(pair.checks, written[at]?.checks),
    defaults: inOrder(pair.defaults, written[at]?.defaults),
  }))
  const monitor = { ...options, pairs, root }
  const mistakes = pairs.flatMap((pair, at) =>
    mistakesIn(pair, monitor).map(({ path, problem }) => ({ path: ['pairs', at, ...path], problem })),
  )
  const webhook = options.alerts?.slack_webhook?.trim()
  if (webhook && !(URL.canParse(webhook) && /^https?:/i.test(webhook))) {
    mistakes.push({ path: ['alerts', 'slack_webhook'], problem: 'expected a URL that starts with https://' })
  }
  if (mistakes.length > 0) throw refusal(source, mistakes)
  return monitor
}

/** Results come in the order in which the checks were written. */
function inOrder(
  checks: CheckRules | null | undefined,
  written: object | null | undefined,
): CheckRules | undefined {
  if (!checks || Object.keys(checks).length === 0) return undefined
  return Object.fromEntries(Object.keys(written ?? {}).map((name) => [name, checks[name as CheckName]]))
}

function mistakesIn(pair: MonitoredPair, { connections, pairs, state }: Monitor): Mistake[] {
  const mistakes: Mistake[] = []
  const add = (problem: string, ...path: PropertyKey[]) => mistakes.push({ path, problem })
  if (pairs.find(({ name }) => name === pair.name) !== pair) add('an earlier pair has this name', 'name')

  for (const side of ['source', 'target'] as const) {
    const { connection, table, schema } = pair[side]
    if (!table === !schema) add('give either `table` or `schema`', side)
    if (Object.hasOwn(connections, connection)) continue
    const known = Object.keys(connections)
    const meant = nearest(connection, known)
    const help = meant ? `Did you mean "${meant}"?` : `The connections are ${known.join(', ') || 'none'}`
    add(`unknown connection. ${help}`, side, 'connection')
  }
  if (mistakes.length > 0) return mistakes
  if (!pair.source.table !== !pair.target.table) {
    add('source and target must both give `table`, or both `schema`', 'target')
    return mistakes
  }

  const own = pair.source.table ? 'checks' : 'defaults'
  const foreign = pair.source.table
    ? (['defaults', 'tables', 'overrides', 'target_table'] as const)
    : (['checks'] as const)
  const kind = pair.source.table ? 'tables' : 'schemas'
  for (const name of foreign) if (pair[name]) add(`a pair of ${kind} does not take this`, name)
  if (!pair[own]) add(`a pair of ${kind} needs at least one check in \`${own}\``)

  const overrides = pair.overrides ?? []
  const globs = [...(pair.tables ?? []), ...overrides.flatMap(({ match }) => match)]
  for (const glob of globs) if (!isGlob(glob)) add(`the pattern ${glob} has a range that runs backwards`)
  for (const [at, { match, ...changes }] of overrides.entries()) {
    if (Object.keys(changes).length === 0)
      add('changes nothing: give `checks` or `target_table`', 'overrides', at)
    if (changes.checks && 'slot_health' in changes.checks)
      add('this check is not about a table: put it in `defaults`', 'overrides', at, 'checks', 'slot_health')
  }

  const rules = [pair[own] ?? {}, ...overrides.map(({ checks }) => checks ?? {})]
  for (const [at, rule] of rules.entries()) {
    const merged = mergeChecks(rules.slice(0, at + 1))
    for (const name of Object.keys(mergeChecks([rule])) as CheckName[]) {
      const path = [...(at === 0 ? [own] : ['overrides', at - 1, 'checks']), name]
      const missing = lackingOption(name, merged[name] ?? {})
      if (missing) add(missing, ...path)
      if (name === 'trend' && !state) add('a baseline needs a file: set `state`, or pass --state', ...path)
    }
  }
  return mistakes
}

export function lackingOption(name: CheckName, options: object): string | undefined {
  const needed: string[] = neededOptions[name] ?? []
  if (needed.length === 0 || needed.some((option) => option in options)) return undefined
  return `this check needs ${needed.map((option) => `\`${option}\``).join(' or ')}`
}
