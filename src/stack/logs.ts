import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

export function logFolder(stackFolder: string): string {
  return join(stackFolder, 'logs')
}

export function logFile(stackFolder: string, service: string): string {
  return join(logFolder(stackFolder), `${service}.log`)
}

/** The end of a log, without Java's stack frames, which would push the cause out of sight. */
export function lastLines(log: string, count: number): string {
  return log
    .split('\n')
    .filter((line) => line.trim() && !/^\s+(at |\.\.\. \d+ more)/.test(line))
    .slice(-count)
    .map((line) => `  | ${line.slice(0, 400)}`)
    .join('\n')
}

export function endOfLog(file: string): string {
  const lines = existsSync(file) ? lastLines(readFileSync(file, 'utf8'), 20) : ''
  return lines ? `Its log ends:\n${lines}` : 'Its log is empty.'
}
