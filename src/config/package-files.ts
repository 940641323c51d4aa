import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Versions } from './options.js'

export const packageFolder = fileURLToPath(new URL('../..', import.meta.url))
export const pipelineFolder = join(packageFolder, 'pipeline')

export function pipelineFile(name: string): string {
  return readFileSync(join(pipelineFolder, name), 'utf8')
}

export const pinnedVersions: Versions = JSON.parse(pipelineFile('versions.json'))

export const packageVersion: string = JSON.parse(
  readFileSync(join(packageFolder, 'package.json'), 'utf8'),
).version
