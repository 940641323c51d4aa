import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { inspect } from 'node:util'
import { CdcError } from '../model/errors.js'

export const scripts = ['.ts', '.mts', '.js', '.mjs']
export const yamls = ['.yaml', '.yml']

export function findConfig(root: string): string | undefined {
  const names = [...scripts, ...yamls].map((extension) => `cdc.config${extension}`)
  const found = names.filter((name) => existsSync(join(root, name)))
  if (found.length > 1) throw new CdcError(`${root} has ${found.join(' and ')}. Keep one of them.`)
  return found[0] && resolve(root, found[0])
}

/** Equal for equal options, functions and all, so that two calls of cdc() can be compared. */
export function fingerprint(options: object): string {
  return inspect(options, { depth: null, sorted: true, maxArrayLength: null, maxStringLength: null })
}
