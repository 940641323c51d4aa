import type { CheckNames, CheckResult } from '../model/results.js'
import type { Alert } from '../report/slack.js'
import type { Incident, State } from './state.js'

/** The results of each configured pair, by its name. */
export type ResultsByPair = Map<string, CheckResult[]>

const isProblem = ({ status }: CheckResult) => status !== 'ok' && status !== 'skipped'
const idOf = ({ pair, check }: CheckNames) => JSON.stringify([pair, check])
/** These give a result only when something is wrong. */
const silentChecks = ['table_presence', 'column_presence', 'connection']

/** The alert about what has changed since the state was saved, and the state to save once it is sent. */
export function newsOf(
  state: State,
  outcome: ResultsByPair,
  startedAt: Date,
): { alert: Alert; after: Pick<State, 'pairs' | 'incidents'> } {
  const now = startedAt.toISOString()
  // A slow run must not undo what a later one has seen.
  const owners = [...outcome.keys()].filter(
    (owner) => !state.pairs.some(({ name, judgedAt }) => name === owner && judgedAt > now),
  )
  const incidents = state.incidents.filter(({ owner }) => !owners.includes(owner))
  const checks = [...outcome.values()].flat().length
  const alert: Alert = { checks, problems: [], recovered: [], ongoing: 0 }

  for (const owner of owners) {
    const results = outcome.get(owner) ?? []
    const open = new Map(state.incidents.filter((one) => one.owner === owner).map((one) => [idOf(one), one]))
    for (const result of results) {
      const { pair, check, status } = result
      const known = open.get(idOf(result))
      open.delete(idOf(result))
      if (isProblem(result)) {
        const incident: Incident = known ?? { owner, pair, check, since: now, told: [] }
        const isNews = status === 'warn' ? incident.told.length === 0 : !incident.told.includes(status)
        if (isNews) alert.problems.push(result)
        else alert.ongoing++
        incidents.push(isNews ? { ...incident, told: [...incident.told, status] } : incident)
      } else if (known) (status === 'ok' ? alert.recovered : incidents).push(known)
    }
    // What was not looked at has not recovered.
    if (results.some(({ check }) => check === 'connection')) incidents.push(...open.values())
    else alert.recovered.push(...[...open.values()].filter(({ check }) => silentChecks.includes(check)))
  }
  const pairs = [
    ...state.pairs.filter(({ name }) => !owners.includes(name)),
    ...owners.map((name) => ({ name, judgedAt: now })),
  ]
  return { alert, after: { pairs, incidents } }
}
