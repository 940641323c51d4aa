// The one display of what a process is busy with or waiting for.

import { clearInterval, setInterval } from 'node:timers'
import { type Activity, activities, during } from '../clients/activity.js'
import { groupBy } from '../model/collections.js'
import type { ProgressListener } from '../model/comparison.js'
import { oneLine, showNumber } from '../model/wording.js'
import { isTerminal, note, outgoing, showLiveLine } from './output.js'

const mostKinds = 3
let shown: { users: number; stop(): void } | undefined

/**
 * Shows the running activities on standard error, until every caller has called what it got back. A terminal
 * gets one live line, unless the screen is `shared` with a program that draws on it, as Vitest does.
 */
export function showProgress({ shared = false } = {}): () => void {
  shown ??= { users: 0, stop: start(!shared && isTerminal()) }
  const display = shown
  display.users++
  return () => {
    if (--display.users !== 0) return
    display.stop()
    shown = undefined
  }
}

function start(isLive: boolean): () => void {
  const show = () => {
    const line = progressLine(activities(), Date.now())
    if (isLive) showLiveLine(line)
    else if (line) note(line)
  }
  const timer = setInterval(show, isLive ? 500 : 5000).unref()
  return () => {
    clearInterval(timer)
    if (isLive) showLiveLine('')
  }
}

/** The newest kind of activity comes first: it is what the older ones wait for, and a terminal cuts the line's end. */
export function progressLine(running: Activity[], now: number): string {
  const described = running.map(({ describe, startedAt }) => ({
    text: oneLine(outgoing(describe()).split('\n')[0] ?? ''),
    startedAt,
  }))
  // Like activities share their verb or, for waits, what they wait for.
  const kinds = groupBy(described, ({ text }) => /^waiting for (the )?\w+|^\S*/.exec(text)?.[0])
  const parts = [...kinds.values()].reverse().map(([{ text, startedAt }, ...others]) => {
    const like = others.length > 0 ? `, and ${showNumber(others.length)} like it` : ''
    return `${text} (${showNumber(Math.floor((now - startedAt) / 1000))} s${like})`
  })
  return parts.slice(0, mostKinds).join('; ')
}

/** Lists comparisons as one activity, which tells of the step that last began or read rows. */
export function whileComparing<T>(
  work: (progress: (table: string) => ProgressListener) => Promise<T>,
): Promise<T> {
  let describe = () => 'opening the source and the target'
  const progress = (table: string) => (step: string) => {
    const started = Date.now()
    let rows = 0
    const ofStep = () => {
      const rate = Math.round((1000 * rows) / Math.max(Date.now() - started, 1))
      return `${table}: ${step}${rows > 0 ? `, ${showNumber(rows)} rows, ${showNumber(rate)} rows/s` : ''}`
    }
    describe = ofStep
    return (more: number) => {
      rows += more
      describe = ofStep
    }
  }
  return during(
    () => describe(),
    () => work(progress),
  )
}
