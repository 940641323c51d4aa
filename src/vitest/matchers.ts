import { changesOf, sideOf } from '../api/sides.js'
import type { TableCheck } from '../checks/pair.js'
import { checkEach } from '../checks/pairing/pairs.js'
import { checkPropagation } from '../checks/pairing/propagation.js'
import { replicated } from '../checks/replicated.js'
import { sameKeys } from '../checks/same-keys.js'
import { sameRowCount } from '../checks/same-row-count.js'
import { sameSchema } from '../checks/same-schema.js'
import { parseComparison } from '../config/load.js'
import { defineMatchers, type MatcherJob } from './define-matchers.js'

function overPairs(check: TableCheck): MatcherJob {
  return async ({ subject, args: [target, options], latest }) => {
    const terms = { options: parseComparison(options), latest }
    return checkEach(sideOf(subject, 'The subject'), sideOf(target, 'The target'), terms, check)
  }
}

defineMatchers({
  toBeReplicatedTo: overPairs(replicated),
  toHaveSameRowCountAs: overPairs(sameRowCount),
  toHaveSameKeysAs: overPairs(sameKeys),
  toHaveSameSchemaAs: overPairs(sameSchema),
  async toBePropagatedTo({ subject, args: [target, options], latest }) {
    const { changes, source } = changesOf(subject, 'The subject')
    return checkPropagation(changes, source, sideOf(target, 'The target'), {
      options: parseComparison(options),
      latest,
    })
  },
})
