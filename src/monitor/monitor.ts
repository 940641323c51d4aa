import { relative, resolve } from 'node:path'
import pLimit from 'p-limit'
import { replaceFile } from '../clients/atomic-file.js'
import { postToSlack } from '../clients/slack.js'
import type { Monitor } from '../config/monitor-load.js'
import { messageOf } from '../model/errors.js'
import { hideQuotedValues, redactsAnything } from '../model/quoted-values.js'
import { prometheusText } from '../report/prometheus.js'
import { redactResult } from '../report/redact.js'
import { newReport, type RunReport, writeReports } from '../report/run.js'
import { slackText } from '../report/slack.js'
import { newsOf, type ResultsByPair } from './incidents.js'
import { unmatchedRedactions } from './names.js'
import { checkPair } from './pair.js'
import { changeState, emptyState, memoryOf, readState, type State } from './state.js'

export interface MonitorRequest {
  command: 'check' | 'scan'
  updateContracts?: boolean
  /** For what is neither a result nor a reason to fail. */
  note(text: string): void
}

/** Runs every check once, then alerts and writes what is configured. A file that fails stops none of the rest. */
export async function runMonitor(
  monitor: Monitor,
  { command, updateContracts, note }: MonitorRequest,
): Promise<RunReport> {
  const { root, reports } = monitor
  hideQuotedValues(redactsAnything(reports?.redact))
  const report = newReport(command)
  const complain = (error: unknown) => void report.problems.push({ message: messageOf(error) })
  const stateFile = monitor.state && resolve(root, monitor.state)
  const before = stateFile ? await readState(stateFile).catch(complain) : undefined
  const memory = memoryOf(before ?? emptyState())

  // Each pair has connections of its own.
  const limit = pLimit(4)
  const columns = new Set<string>()
  const checked = await Promise.all(
    monitor.pairs.map(async (pair) => {
      const results = await limit(() => checkPair(pair, { monitor, memory, updateContracts, columns }))
      return [pair.name, results] as const
    }),
  )
  const everyResult = checked.flatMap(([, results]) => results)
  const typos = unmatchedRedactions(reports?.redact, [...columns], everyResult)
  report.problems.push(...typos.map((message) => ({ message })))
  const redact = typos.length > 0 || reports?.redact
  const outcome: ResultsByPair = new Map(
    checked.map(([name, results]) => [name, results.map((result) => redactResult(result, redact))]),
  )
  Object.assign(report, { results: [...outcome.values()].flat(), finishedAt: new Date() })

  if (report.results.every(({ status }) => status === 'skipped')) {
    report.problems.push({ message: 'Nothing was checked: every check is skipped or turned off.' })
  }

  let hasAlerted = false
  async function alertFrom(state: State): Promise<void> {
    const webhook = monitor.alerts?.slack_webhook?.trim()
    if (monitor.alerts?.slack_webhook === '') note('alerts.slack_webhook is empty, so no alert is sent')
    if (!webhook || hasAlerted) return
    hasAlerted = true
    const { alert, after } = newsOf(state, outcome, report.startedAt)
    try {
      const text = slackText(alert)
      if (text) await postToSlack(webhook, text).then(() => note('Slack alert sent'))
      // Only what was delivered counts as told, so the next run tries the rest again.
      Object.assign(state, after)
    } catch (error) {
      note(`Slack alert failed: ${messageOf(error)}`)
    }
  }
  if (stateFile && before) {
    await changeState(stateFile, (state) => {
      memory.saveTo(state)
      return alertFrom(state)
    }).catch(complain)
  }
  await alertFrom(emptyState())

  if (reports?.dir ?? reports?.formats) {
    await writeReports(report, { ...reports, root }).then(
      (folder) => note(`reports in ${relative(process.cwd(), folder)}`),
      complain,
    )
  }
  if (monitor.prometheus) {
    await replaceFile(resolve(root, monitor.prometheus), prometheusText(report), 'prometheus').catch(complain)
  }
  return report
}
