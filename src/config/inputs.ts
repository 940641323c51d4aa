import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { LoadedOptions } from './load.js'

/** The files and folders that the options name, and their own file. */
export function inputsOf({ options, root, file }: LoadedOptions): string[] {
  const writers = [options.writer ?? []].flat()
  const named = [
    [file, options.init, options.connector, options.connectPlugins],
    writers.map(({ spark, streamer, command, jars, files }) => [spark, streamer, command, jars, files]),
    Object.values(options.services ?? {}).map(({ command, files }) => [command, files]),
  ]
  return named
    .flat(3)
    .filter((item) => typeof item === 'string')
    .map((path) => resolve(root, path))
    .filter((path) => path !== root && existsSync(path))
}
