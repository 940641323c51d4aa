import { fileURLToPath } from 'node:url'
import type { Plugin } from 'vitest/config'
import type { TestProject, Vitest } from 'vitest/node'
import type { CdcOptions } from '../config/options.js'
import './matcher-types.js'
import { stateOf } from './plugin-state.js'
import { cdcReporter } from './reporter.js'

export type { CdcOptions }

/** Longer than any wait of ours, so that a stalled stage is named before Vitest gives up. */
const roomToWait = 300_000
const vitestDefaults = { testTimeout: 5000, hookTimeout: 10_000 }

const beside = (file: string) => fileURLToPath(new URL(file, import.meta.url))

/** Where the package is linked, Vite would spend seconds on transforming these. The others must get the running Vitest. */
const plainModules = new RegExp(`^${beside('..').replace(/\W/g, '\\$&')}(?!vitest/)`)

/** Starts the pipeline once for the run, and adds the matchers and the reports. `options` replace those of cdc.config, key by key. */
export function cdc(options: CdcOptions = {}): Plugin {
  return {
    name: 'vitest-cdc',
    config: () => ({ test: { server: { deps: { external: [plainModules] } } } }),
    configureVitest({ vitest, project }) {
      const { requests } = stateOf(vitest)
      if (requests.size === 0) vitest.config.reporters.push(cdcReporter(vitest))
      requests.set(project, { root: rootOf(vitest, project), inline: options })

      const { config } = project
      config.setupFiles = [beside('./setup.js'), ...config.setupFiles]
      config.globalSetup = [beside('./global-setup.js'), ...config.globalSetup]
      for (const limit of ['testTimeout', 'hookTimeout'] as const) {
        // Vitest 5 has filled in its defaults everywhere by now, so only the value tells.
        if (config[limit] === vitestDefaults[limit]) config[limit] = roomToWait
      }
    },
  }
}

/** A project that inherits the plugin inherits the meaning of its paths too. */
function rootOf(vitest: Vitest, project: TestProject): string {
  return project.vite.config.configFile === vitest.vite.config.configFile
    ? vitest.config.root
    : project.config.root
}
