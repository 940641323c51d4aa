import { defineConfig } from 'vitest/config'

// These tests need no service, browser or download. They have a file of their own because the
// main configuration loads the plugin from dist/, and so needs a build.
export default defineConfig({
  test: {
    name: 'quick',
    include: ['test/quick/**/*.test.ts'],
    testTimeout: 60_000,
    // By default Vitest leaves one core free, which is half of a small machine.
    maxWorkers: '100%',
  },
})
