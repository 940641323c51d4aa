import { expect, test } from 'vitest'
import { activities } from '../../../src/clients/activity.js'
import { progressLine, whileComparing } from '../../../src/report/progress.js'

const since = (seconds, text) => ({ startedAt: 100_000 - 1000 * seconds, describe: () => text })

test('like waits are one part of the line, and the newest kind comes first', () => {
  const waits = Array.from({ length: 200 }, (_, index) => since(30, `waiting for writer, on t${index}`))
  const running = [since(45, 'checking the baseline'), ...waits, since(2, 'waiting for Debezium\nIts log…')]
  expect(progressLine(running, 100_000)).toBe(
    'waiting for Debezium (2 s); waiting for writer, on t0 (30 s, and 199 like it); checking the baseline (45 s)',
  )
  expect(progressLine([], 0)).toBe('')
})

test('a comparison tells of its step and its rows, until it ends', async () => {
  await whileComparing(async (progress) => {
    progress('orders')('reading the source')(1200)
    expect(progressLine(activities(), Date.now())).toMatch(
      /^orders: reading the source, 1,200 rows, [\d,]+ rows\/s/,
    )
  })
  expect(activities()).toEqual([])
})
