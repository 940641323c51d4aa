// Loading a Vitest config runs the user's code and takes most of a second, so its text is asked first.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, join, resolve } from 'node:path'
import { projectFiles } from './project-files.js'

const extensions = ['.ts', '.mts', '.cts', '.js', '.mjs', '.cjs']

/** Also such as `vitest.cdc.config.ts`, as `test.projects` and `--config` take them. */
export const isVitestConfig = (file: string) => /^vite(st)?\.(.+\.)?[cm]?[jt]s$/.test(basename(file))

/** The one that Vitest would choose. */
export function findVitestConfig(root: string): string | undefined {
  return ['vitest.config', 'vite.config']
    .flatMap((name) => extensions.map((extension) => resolve(root, name + extension)))
    .find(existsSync)
}

/** Whether the config may call cdc() with any of these options, in itself, in a file that it names, or in a project. */
export function mayUsePlugin(file: string, options: string[] = []): boolean {
  const texts = new Map<string, string>()
  const mentions = (word: string) => [...texts.values()].some((text) => RegExp(`\\b${word}\\b`).test(text))
  gather(file, texts)
  if (mentions('projects')) {
    const below = projectFiles(dirname(file), 4).filter(isVitestConfig)
    for (const name of below) gather(join(dirname(file), name), texts)
  }
  return mentions('vitest-cdc/plugin') && (options.length === 0 || options.some(mentions))
}

/** Adds the file's text, and that of each file of the project that it imports or names. */
function gather(file: string, texts: Map<string, string>): void {
  if (texts.has(file) || !isFile(file)) return
  const text = readFileSync(file, 'utf8')
  texts.set(file, text)
  for (const [, name = ''] of text.matchAll(/['"]([\w@.][\w@./-]*)['"]/g)) {
    const named = ownFile(name, file)
    if (named) gather(named, texts)
  }
}

function ownFile(name: string, from: string): string | undefined {
  const stem = resolve(dirname(from), name.replace(/\.[cm]?js$/, ''))
  const scripts = [stem, join(stem, 'index')].flatMap((path) => extensions.map((end) => path + end))
  const data = /\.(json|ya?ml)$/.test(name) ? [stem] : []
  const file =
    [stem, ...scripts].find((path) => /\.[cm]?[jt]s$/.test(path) && isFile(path)) ?? data.find(isFile)
  return file ?? workspaceFile(name, from)
}

/** A package of the same repository is a link out of node_modules. */
function workspaceFile(name: string, from: string): string | undefined {
  if (/^(\.|vite(st)?\b)/.test(name)) return undefined
  try {
    const file = realpathSync(createRequire(from).resolve(name))
    return file.includes('/node_modules/') ? undefined : file
  } catch {
    // Most of a config's strings name no package.
    return undefined
  }
}

const isFile = (path: string) => existsSync(path) && statSync(path).isFile()
