import type { Progress } from '../model/comparison.js'
import { oneLine, showDuration, showNumber } from '../report/wording.js'

interface Step {
  title: string
  started: number
  rows: number
}

/** Says on standard error what a long comparison is doing: in one line on a terminal, and now and then in a log. */
export function showProgress(): { progress(table: string): Progress; stop(): void } {
  const { stderr } = process
  const clearLine = stderr.isTTY ? '\r\x1b[K' : ''
  let current: Step | undefined
  const timer = setInterval(
    () => {
      if (!current) return
      const line = progressLine(current, Date.now())
      stderr.write(stderr.isTTY ? clearLine + line.slice(0, (stderr.columns || 80) - 1) : `${line}\n`)
    },
    stderr.isTTY ? 1000 : 5000,
  )
  return {
    progress: (table) => (name) => {
      const step = { title: `${oneLine(table)}: ${name}`, started: Date.now(), rows: 0 }
      current = step
      return (rows) => {
        step.rows += rows
        current = step
      }
    },
    stop() {
      clearInterval(timer)
      stderr.write(clearLine)
    },
  }
}

export function progressLine({ title, started, rows }: Step, now: number): string {
  const elapsed = Math.max(now - started, 1)
  if (rows === 0) return `${title}, ${showDuration(elapsed)}`
  return `${title}, ${showNumber(rows)} rows, ${showNumber(Math.round((1000 * rows) / elapsed))} rows/s`
}
