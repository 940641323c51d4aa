import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { LoadedOptions } from './load.js'
import { stepsOf } from './options.js'

/** The files and folders that the options name, and their own file. */
export function inputsOf({ options, root, file }: LoadedOptions): string[] {
  const writers = [options.writer ?? []].flat()
  const init = stepsOf(options.init)
  const named = [
    [file, init.files, init.command, options.connector, options.connectPlugins],
    writers.map(({ spark, streamer, command, jars, files }) => [spark, streamer, command, jars, files]),
    Object.values(options.services ?? {}).map(({ command, files }) => [command, files]),
  ]
  return named
    .flat(3)
    .filter((item) => typeof item === 'string')
    .map((path) => resolve(root, path))
    .filter((path) => path !== root && existsSync(path))
}
