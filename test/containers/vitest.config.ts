import { defineConfig } from 'vitest/config'

// These tests count and remove containers, so the engine must be theirs alone.
if (!process.env.DOCKER_HOST)
  throw new Error('Run these tests through .ci/containers, which starts an engine.')

export default defineConfig({
  test: {
    include: ['test/containers/*.test.ts'],
    fileParallelism: false,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
})
