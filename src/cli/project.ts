import { dirname, resolve } from 'node:path'
import { Option } from 'commander'
import { findConfig } from '../config/find.js'
import type { LoadedOptions } from '../config/load.js'
import type { CdcOptions } from '../config/options.js'

export interface ProjectFlags {
  config?: string
  runtime?: CdcOptions['runtime']
  init?: string[]
}

export const configOption = new Option('-c, --config <file>', 'default: cdc.config.ts or cdc.config.yaml')

export const stackOptions = [
  configOption,
  new Option('--init <paths...>', 'SQL files or a folder of migrations, in place of the configured ones'),
  new Option('--runtime <runtime>', 'default: auto').choices(['auto', 'containers', 'processes']),
]

/** The folder by which a project's warm stack is known. */
export function projectRoot({ config }: ProjectFlags): string {
  return config ? dirname(resolve(config)) : process.cwd()
}

export async function loadProject({ config, runtime, init }: ProjectFlags): Promise<LoadedOptions> {
  // With nothing to check, the schemas need not be loaded.
  if (!(config ?? runtime ?? init ?? findConfig(process.cwd()))) return { options: {}, root: process.cwd() }
  const { loadOptions } = await import('../config/load.js')
  const inline = { ...(runtime && { runtime }), ...(init && { init: init.map((path) => resolve(path)) }) }
  return loadOptions({ root: process.cwd(), file: config, inline })
}
