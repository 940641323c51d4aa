import type { TestProject, Vitest } from 'vitest/node'
import type { OptionsRequest } from '../config/load.js'
import type { Host } from './host.js'
import type { HostLink } from './link.js'

/** What the plugin, its global setup and its reporter share. */
export interface PluginState {
  /** What each project that has the plugin gave it. */
  requests: Map<TestProject, OptionsRequest>
  host?: Host
  link?: Promise<HostLink>
}

const key = Symbol.for('vitest-cdc.state')

/** It is kept on the configuration, as Vite may load each of the three from a module graph of its own. */
export function stateOf({ config }: Vitest): PluginState {
  const holder = config as { [key]?: PluginState }
  holder[key] ??= { requests: new Map() }
  return holder[key]
}
