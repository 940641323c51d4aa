import { afterAll, aroundEach, beforeAll } from 'vitest'
import { hideQuotedValues } from '../model/quoted-values.js'
import { assertAwaited } from './await-guard.js'
import './matchers.js'
import { currentScope, enterFile, inTest, link } from './scope.js'
import { fileTurns } from './turns.js'

hideQuotedValues(link()?.reports.redact)

const turns = fileTurns()
/** These hooks wait only for tests, which have limits of their own. */
const noLimit = 2 ** 31 - 1

// biome-ignore lint/correctness/noEmptyPattern: Vitest reads the fixtures that a hook needs from this pattern
beforeAll(({}, file) => {
  enterFile(file.name)
  return turns.open()
}, noLimit)
aroundEach((runTest, { task }) => turns.take((owner) => inTest(task, owner, runTest)), noLimit)
afterAll(async () => {
  await turns.close()
  assertAwaited(currentScope())
})
