import { afterAll, aroundEach, beforeAll } from 'vitest'
import { assertAwaited } from './await-guard.js'
import './matchers.js'
import { currentScope, enterFile, inTest } from './scope.js'

// biome-ignore lint/correctness/noEmptyPattern: Vitest reads the fixtures that a hook needs from this pattern
beforeAll(({}, file) => void enterFile(file.name))
aroundEach((runTest, { task }) => inTest(task, runTest))
afterAll(() => assertAwaited(currentScope()))
