import { conformance, fuzz, test } from 'vitest-cdc'

const noDdl = 'a subscription carries no DDL'
conformance({ knownLimits: { add_column: noDdl, rename_column: noDdl, widen_column: noDdl } })

test('fuzzed sequences raise no alarm', ({ db }) => fuzz(db, { sequences: 50, seed: 1 }))
