import { execa } from 'execa'
import { during } from '../../clients/activity.js'
import { type CdcOptions, type InitFunction, stepsOf } from '../../config/options.js'
import { CdcError, messageOf } from '../../model/errors.js'
import { openPostgres } from '../../stores/postgres/catalog.js'
import { lastLines } from '../logs.js'
import type { ExecResult } from '../service.js'
import { defaultDatabase, inDatabase } from '../services/postgres.js'
import { environmentFor, lastConnected, queryOnce, sourceAmong, survey } from './databases.js'
import { type Failure, hintFor } from './hints.js'
import { lineEnds, type Script, type ScriptPart } from './scripts.js'

export interface InitRequest {
  options: Pick<CdcOptions, 'init' | 'postgres'>
  scripts: Script[]
  root: string
  /** The empty database in which `init` starts. */
  url: string
  /** The connector's `database.dbname`. */
  captured?: string
  psql(sql: string, database: string): Promise<ExecResult>
  signal: AbortSignal
}

/** Runs `init`, and finds the database that it made the source. `others` have tables too. */
export async function runInit(request: InitRequest): Promise<{ source: string; others: string[] }> {
  const { options, scripts, captured } = request
  const { init, postgres } = options
  const { command } = stepsOf(init)
  const [{ server_version } = {}] = await queryOnce(request.url, 'SHOW server_version')
  const major = Number.parseInt(String(server_version), 10)
  const failed = (message: string, failure: Omit<Failure, 'major'>, cause?: unknown) =>
    new CdcError(`init failed. ${message}${hintFor({ ...failure, major })}`, { cause })

  let last = defaultDatabase
  for (const [index, { name, parts }] of scripts.entries()) {
    const sql = parts.map(({ text }) => text).join('')
    const { succeeded, output } = await during(`running ${name} (${index + 1} of ${scripts.length})`, () =>
      request.psql(sql, last),
    )
    if (!succeeded) {
      const failure = located(output, name, parts)
      throw failed(`${failure.place}:\n${lastLines(failure.complaint, 20)}`, failure)
    }
    last = lastConnected(output) ?? last
  }

  const url = inDatabase(request.url, last)
  try {
    if (typeof init === 'function') await during('running init', () => runFunction(init, url))
    if (command)
      await during(`running init's command, ${command[0]}`, () => runCommand(command, url, request))
  } catch (error) {
    const printed = error instanceof CommandError ? error.printed : messageOf(error)
    throw failed(messageOf(error), { complaint: printed }, error)
  }

  const databases = await survey(url)
  if (command && ![...databases.values()].includes(true)) {
    throw new CdcError(
      `init: ${command[0]} succeeded, but made no table. Check that it takes its database from DATABASE_URL.`,
    )
  }
  return sourceAmong(databases, { chosen: postgres?.database, captured, last })
}

/** psql counts the lines of its whole input, and names the one on which the statement ends. */
function located(
  output: string,
  name: string,
  parts: ScriptPart[],
): Omit<Failure, 'major'> & { place: string } {
  // Notices come before the error that stopped it.
  const error = [...output.matchAll(/^psql:<stdin>:(\d+): (ERROR|FATAL|error):/gm)].at(-1)
  const complaint = output.slice(error?.index).replace(/^psql:<stdin>:\d+: /gm, '')
  const onLine: ScriptPart[] = []
  let linesLeft = Number(error?.[1] ?? 0) - 1
  for (const part of parts) {
    if (linesLeft < 0) break
    const count = lineEnds(part.text)
    if (linesLeft <= count)
      onLine.push({ ...part, line: part.line + (part.kind === 'command' ? 0 : linesLeft) })
    linesLeft -= count
  }
  const found = onLine.find(({ code }) => code) ?? onLine[0]
  const statement = onLine
    .map(({ code }) => code)
    .filter(Boolean)
    .join(';\n')
  return { place: found ? `${found.file}:${found.line}` : name, complaint, statement }
}

async function runFunction(init: InitFunction, url: string): Promise<void> {
  const db = openPostgres(url)
  try {
    await init({ url, query: (sql) => db.query(sql) })
  } finally {
    await db.close()
  }
}

class CommandError extends Error {
  printed = ''
}

/** On this machine in both runtimes, as that is where the project's tools are installed. */
async function runCommand(
  [program = '', ...args]: string[],
  url: string,
  { root, signal }: InitRequest,
): Promise<void> {
  const env = {
    ...environmentFor(url),
    // SQLAlchemy knows only the longer scheme.
    DATABASE_URL: url.replace(/^postgres:/, 'postgresql:'),
    // Tools written in Go insist on TLS otherwise.
    PGSSLMODE: 'disable',
  }
  const result = await execa(program, args, {
    cwd: root,
    env,
    extendEnv: false,
    preferLocal: true,
    localDir: root,
    stdin: 'ignore',
    all: true,
    reject: false,
    cancelSignal: signal,
  })
  if (!result.failed) return
  if (result.code === 'ENOENT') throw new CdcError(`${program} is neither on PATH nor in the project.`)
  const printed = (result.all ?? '').replaceAll(env.PGPASSWORD, '***')
  const how = result.exitCode
    ? `exited with code ${result.exitCode}`
    : `did not finish (${result.signal ?? result.code})`
  const output = printed.trim() ? `Its output ends:\n${lastLines(printed, 60)}` : 'It printed nothing.'
  throw Object.assign(new CommandError(`${program} ${how}. ${output}`), { printed })
}
