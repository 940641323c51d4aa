import { z } from 'zod'

/** The `version` of a stored file. It may be text, as quotes and `env:NAME` make it. */
export const formatVersion = z.literal([1, '1'], {
  error: ({ input }) =>
    Number(input) >= 2 ? 'this release reads version 1: upgrade vitest-cdc' : 'expected 1',
})
