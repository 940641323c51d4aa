import type { Value } from '../model/values.js'
import { outgoing } from './output.js'
import type { RunReport } from './run.js'
import { exitCodeOf, statusLabels } from './summary.js'

type Labels = Record<string, string>

/** These checks have metrics for each of something. */
const subjects: Record<string, string> = { null_rate: 'column', not_null: 'column', slot_health: 'slot' }

/** The text format, as the node exporter's textfile collector and the Pushgateway read it. */
export function prometheusText(report: RunReport): string {
  const { results, problems, startedAt, finishedAt } = outgoing(report)
  const families = new Map<string, string[]>()
  function add(metric: string, help: string, labels: Labels, value: number | bigint | boolean): void {
    const name = `vitest_cdc_${metric}`
    const pairs = Object.entries(labels).map(
      ([label, text]) => `${label}="${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`,
    )
    const lines = families.get(name) ?? [`# HELP ${name} ${help}`, `# TYPE ${name} gauge`]
    lines.push(`${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${Number(value)}`)
    families.set(name, lines)
  }
  function addMetrics(check: string, labels: Labels, metrics: Record<string, Value>): void {
    for (const [name, value] of Object.entries(metrics)) {
      if (value === null || typeof value === 'string' || name === 'example_keys') continue
      const subject = subjects[check]
      if (typeof value !== 'object') add(`${check}_${name}`, `The ${name} of ${check}.`, labels, value)
      else if (subject) addMetrics(check, { ...labels, [subject]: name }, value as Record<string, Value>)
      else add(`${check}_${name}`, `How many ${name} ${check} lists.`, labels, Object.keys(value).length)
    }
  }

  add('last_run_timestamp_seconds', 'When the run ended.', {}, finishedAt.getTime() / 1000)
  add('run_duration_seconds', 'How long it took.', {}, (finishedAt.getTime() - startedAt.getTime()) / 1000)
  const exitCode = problems.length > 0 ? 2 : exitCodeOf(results)
  add('exit_code', '0 all ok, 1 warnings only, 2 anything else.', {}, exitCode)
  for (const { check, pair, status, metrics } of results) {
    const help = '1 for the status that the check has.'
    for (const one of Object.keys(statusLabels))
      add('check_status', help, { pair, check, status: one }, one === status)
    if (status !== 'skipped') addMetrics(check, { pair }, metrics)
  }
  return `${[...families.values()].flat().join('\n')}\n`
}
