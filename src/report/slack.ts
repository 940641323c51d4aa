import type { CheckResult, Status } from '../model/results.js'
import { oneLine, showTime } from '../model/wording.js'
import { outgoing } from './output.js'

export interface Alert {
  /** How many were run. */
  checks: number
  problems: CheckResult[]
  recovered: { pair: string; check: string; since: string }[]
  /** Problems that were told before. */
  ongoing: number
}

const emoji: Partial<Record<Status, string>> = { warn: '🟡', fail: '🔴', lagging: '🕒' }
/** Slack cuts a message at 40,000 characters. */
const mostLines = 50
const longestLine = 600
const escapes: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '`': "'" }

function plain(text: string): string {
  const escaped = [...oneLine(text)].map((character) => escapes[character] ?? character)
  let room = longestLine
  const kept = escaped.filter((part) => {
    room -= part.length
    return room >= 0
  })
  return kept.join('') + (room < 0 ? '…' : '')
}

/** Undefined when there is nothing to tell. */
export function slackText(alert: Alert): string | undefined {
  const { checks, problems, recovered, ongoing } = outgoing(alert)
  const lines = [
    ...problems.map(({ status, pair, check, message }) => {
      return `${emoji[status] ?? '⚠️'} \`${plain(pair)}\` ${check}: ${plain(message.replaceAll('\n', ' '))}`
    }),
    ...recovered.map(
      ({ pair, check, since }) =>
        `✅ \`${plain(pair)}\` ${plain(check)}: recovered, open since ${showTime(new Date(since))}`,
    ),
  ]
  if (lines.length === 0) return undefined
  return [
    `🐤 *CDCanary* — ${problems.length + ongoing} problem(s) in ${checks} check(s)`,
    ...lines.slice(0, mostLines),
    ...(lines.length > mostLines ? [`… and ${lines.length - mostLines} more`] : []),
    ...(ongoing > 0 ? [`${ongoing} told before and still open`] : []),
  ].join('\n')
}
