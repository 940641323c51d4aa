import { readdir, stat } from 'node:fs/promises'
import { basename, join, relative, resolve } from 'node:path'
import { readTextFile } from '../config/text-file.js'
import { CdcError } from '../model/errors.js'

export interface Script {
  /** Relative to the project. */
  name: string
  sql: string
}

// Flyway's undo scripts, and the down halves of other tools.
const undoes = /^U\d[\d._]*__|(^|[._-])down\.sql$/i
const downSection = /^--\s*(migrate:down|\+goose down|\+migrate down)\b[\s\S]*/im

/** The scripts of `init`, in the order to run them. */
export async function readScripts(init: string | string[], root: string): Promise<Script[]> {
  const files = await Promise.all([init].flat().map((path) => sqlFiles(resolve(root, path))))
  return Promise.all(
    files.flat().map(async (file) => ({
      name: relative(root, file),
      sql: (await readTextFile(file, 'init')).replace(downSection, ''),
    })),
  )
}

async function sqlFiles(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return [path]
  const names = await readdir(path, { recursive: true })
  const scripts = names.filter(
    (name) => /^[^.].*\.sql$/i.test(basename(name)) && !undoes.test(basename(name)),
  )
  if (scripts.length === 0) throw new CdcError(`init: ${path} has no .sql file.`)
  return scripts.sort(byVersion).map((name) => join(path, name))
}

const collator = new Intl.Collator('en', { numeric: true })

/** By their numbers, so V2 comes before V2.1 and V10. Flyway's repeatable scripts come last. */
function byVersion(one: string, other: string): number {
  const repeatable = (name: string) => Number(basename(name).startsWith('R__'))
  return repeatable(one) - repeatable(other) || collator.compare(versionText(one), versionText(other))
}

function versionText(name: string): string {
  return name.replace(/(?<=^|\/)V\d[\d._]*?(?=__)/i, (version) => version.replaceAll('_', '.'))
}

/** psql calls its input `<stdin>`, and its notices come before the error that stopped it. */
export function scriptError({ name }: Script, complaint: string): CdcError {
  const fromError = complaint.slice(Math.max(0, complaint.search(/^psql:.*\b(ERROR|FATAL|error):/m)))
  return new CdcError(`init failed. ${fromError.replaceAll('psql:<stdin>', name).trim()}`)
}
