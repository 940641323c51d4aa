import { defineConfig } from 'vitest/config'

// The first run installs the services inside a hook.
const limits = { testTimeout: 60_000, hookTimeout: 900_000 }

export default defineConfig({
  test: {
    projects: [
      // At most Postgres or MinIO.
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], ...limits } },
      // Tables that Spark writes, against Spark's own read.
      { test: { name: 'spark', include: ['test/spark/**/*.test.ts'], ...limits } },
    ],
  },
})
