import { expect, test } from 'vitest'
import { defineMatchers } from '../../../src/vitest/define-matchers.js'
import { failureOf } from '../../support/failure.js'
import { failing, lagging, passing, skipped } from '../../support/report-samples.js'

defineMatchers({ toBeJudged: async ({ subject }) => subject })

test('a skipped result decides nothing, and is annotated', async ({ task }) => {
  await expect([skipped, passing]).toBeJudged()
  expect(task.annotations).toMatchObject([{ message: skipped.message }])
  await expect([skipped, failing]).not.toBeJudged()
  expect(await failureOf(expect([skipped, passing]).not.toBeJudged())).toContain(passing.message)
})

test('with only skipped results a matcher does not pass, nor does its negation', async () => {
  expect(await failureOf(expect([skipped]).toBeJudged())).toContain('had nothing to compare')
  expect(await failureOf(expect([skipped]).not.toBeJudged())).toContain('had nothing to compare')
})

test('a message says each fault once, and then what was skipped', async () => {
  const message = await failureOf(expect([failing, lagging('a'), lagging('b'), skipped]).toBeJudged())
  expect(message.match(/^(Skipped:|expect\(.*?\)|The same.*\n.*)/gm)).toEqual([
    'expect(public.a)',
    'The same in 1 more table:\n  public.b',
    'expect(orders)',
    'Skipped:',
  ])
})
