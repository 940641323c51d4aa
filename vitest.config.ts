import { defineConfig } from 'vitest/config'
import { cdc } from './dist/vitest/plugin.js'
import quick from './test/quick/vitest.config.js'

// The first run installs the services inside a hook or a test.
const hookTimeout = 900_000
const project = (name, test = {}) => ({ name, include: [`test/${name}/**/*.test.ts`], hookTimeout, ...test })

// `npm test` runs the projects in turn, so that there is one stack at a time.
export default defineConfig({
  test: {
    // What runs in another process, as the command line and the supervisor do, is not counted.
    coverage: { include: ['src/**/*.ts'], reporter: ['text-summary', 'html'] },
    projects: [
      quick,
      { test: project('unit', { testTimeout: 60_000, maxWorkers: quick.test.maxWorkers }) },
      { test: project('spark', { testTimeout: 60_000 }) },
      { test: project('stack', { maxWorkers: 3 }), plugins: [cdc({ init: 'fixtures' })] },
      { test: project('outage'), plugins: [cdc({ init: 'fixtures' })] },
      {
        test: project('subscription'),
        plugins: [cdc({ init: 'fixtures', target: 'postgres', writer: { subscription: true } })],
      },
      { test: project('long', { testTimeout: hookTimeout, fileParallelism: false }) },
      { test: project('e2e', { testTimeout: hookTimeout, fileParallelism: false }) },
    ],
  },
})
