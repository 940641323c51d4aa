import { changesOf, sideOf } from '../api/sides.js'
import type { TableCheck } from '../checks/pair.js'
import { checkEach } from '../checks/pairing/pairs.js'
import { checkPropagation } from '../checks/pairing/propagation.js'
import { replicated, sameKeys, sameRowCount, sameSchema } from '../checks/replicated.js'
import { parseComparison } from '../config/load.js'
import { defineMatchers, type MatcherJob } from './define-matchers.js'

function overPairs(check: TableCheck): MatcherJob {
  return async ({ subject, args: [target, options], latest }) => {
    const params = { options: parseComparison(options), latest }
    return checkEach(sideOf(subject, 'The subject'), sideOf(target, 'The target'), params, check)
  }
}

defineMatchers({
  toBeReplicatedTo: overPairs(replicated),
  toHaveSameRowCountAs: overPairs(sameRowCount),
  toHaveSameKeysAs: overPairs(sameKeys),
  toHaveSameSchemaAs: overPairs(sameSchema),
  async toBePropagatedTo({ subject, args: [target, options], latest }) {
    const { changes, source } = changesOf(subject, 'The subject')
    const params = { options: parseComparison(options), latest }
    return checkPropagation(changes, source, sideOf(target, 'The target'), params)
  },
})
