import { conformance, fuzz, test } from 'vitest-cdc'

conformance()

test('200 fuzzed sequences raise no alarm', ({ db }) => fuzz(db, { sequences: 200, seed: 1 }))
test("so do sequences in a table of the user's", ({ db }) =>
  fuzz(db, { table: 'customers', sequences: 20, seed: 2 }))
