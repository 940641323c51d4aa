import { dirname, extname, resolve } from 'node:path'
import type { ComparisonOptions } from '../model/comparison.js'
import { CdcError, messageOf } from '../model/errors.js'
import { findConfig, scripts, yamls } from './find.js'
import { type CdcOptions, comparisonSchema, optionsSchema } from './options.js'
import { readTextFile } from './text-file.js'
import { type GivenOptions, isPlainObject, parseWith, validate, withEnvironment } from './validate.js'

/** Their values are handed on as text. */
const spelled = ['connector', 'writer', 'services', 'versions']

export interface OptionsRequest {
  root: string
  /** A configuration file, in place of the one in `root`. */
  file?: string
  /** The plugin's argument. Each of its top-level keys replaces the file's. */
  inline?: unknown
}

export interface LoadedOptions {
  options: CdcOptions
  /** The folder from which the options' relative paths start. */
  root: string
  file?: string
}

export async function loadOptions(request: OptionsRequest): Promise<LoadedOptions> {
  const checked = validate(
    optionsSchema,
    withEnvironment({ value: request.inline ?? {}, where: () => 'cdc()' }),
  )
  const inline = Object.fromEntries(Object.entries(checked).filter(([, value]) => value !== undefined))
  const file = request.file === undefined ? findConfig(request.root) : resolve(request.root, request.file)
  if (!file) return { options: inline, root: resolve(request.root) }

  const { value, where } = await readConfig(file)
  // What is replaced is left out, so that its environment variables need not be set.
  const used = isPlainObject(value)
    ? Object.fromEntries(Object.entries(value).filter(([key]) => !Object.hasOwn(inline, key)))
    : value
  const stored = validate(optionsSchema, withEnvironment({ value: used, where }))
  return { options: { ...stored, ...inline }, root: dirname(file), file }
}

/** Checks a matcher's last argument. */
export function parseComparison(value?: unknown, origin?: string): ComparisonOptions {
  return parseWith(comparisonSchema, value, origin)
}

async function readConfig(file: string): Promise<GivenOptions> {
  const extension = extname(file).toLowerCase()
  if (scripts.includes(extension)) return { value: await runScript(file), where: () => file }
  if (!yamls.includes(extension)) {
    throw new CdcError(`config: the name of ${file} must end in one of ${[...scripts, ...yamls].join(', ')}.`)
  }
  const { readYamlFile } = await import('./yaml-file.js')
  return readYamlFile(file, 'config', spelled)
}

async function runScript(filename: string): Promise<unknown> {
  const text = await readTextFile(filename, 'config')
  const { createJiti } = await import('jiti')
  const jiti = createJiti(filename, { moduleCache: false, fsCache: false, interopDefault: true })
  let options: unknown
  try {
    // Left to Node, a JavaScript file would be cached, and an edit in watch mode would go unseen.
    const exports = await jiti.evalModule(text, { filename, async: true, forceTranspile: true })
    options = await Object.getOwnPropertyDescriptor(exports, 'default')?.value
  } catch (error) {
    throw new CdcError(`${filename} failed to load: ${messageOf(error)}`)
  }
  if (options === undefined) {
    throw new CdcError(`${filename} has no default export. Write: export default { init: 'db/schema.sql' }`)
  }
  return options
}
