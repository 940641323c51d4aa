import { rmSync } from 'node:fs'
import { execa } from 'execa'
import { signalGroup } from '../../src/stack/processes/runtime.js'
import { scratchFolder } from '../../test/support/services.js'

/** One whole process under GNU time, in a group of its own so that its children end with it. */
async function timed(command, options, limit) {
  const child = execa('time', ['--quiet', '--format=\n%M', ...command], {
    ...options,
    extendEnv: false,
    detached: true,
    reject: false,
  })
  const stop = () => signalGroup(child.pid, 'SIGTERM')
  const timer = setTimeout(stop, 1000 * limit)
  process.once('exit', stop)
  const result = await child
  clearTimeout(timer)
  process.off('exit', stop)
  if (result.code === 'ENOENT') throw new Error('Put GNU time on PATH: `apt-get install time`.')
  const lines = result.stderr.trim().split('\n')
  return { ...result, megabytes: Number(lines.pop()) / 1024, complaint: lines.findLast(Boolean) }
}

/** The wall time and peak memory of a tool's commands, or why there is none. `limit` is in seconds. */
export async function measure({ commands, env, found }, sharedEnv, limit) {
  const cwd = scratchFolder()
  const options = { cwd, env: { ...sharedEnv, ...env } }
  const started = performance.now()
  const results = await Promise.all(commands.map((command) => timed(command, options, limit)))
  const seconds = (performance.now() - started) / 1000
  rmSync(cwd, { recursive: true })
  if (seconds > limit) return { trouble: `over ${limit} s`, atLeast: limit }
  const failed = results.find(({ exitCode, stdout }) => exitCode !== 0 && !stdout)
  if (failed) return { trouble: `failed: ${failed.complaint}` }
  return {
    seconds,
    megabytes: Math.max(...results.map(({ megabytes }) => megabytes)),
    ...found?.(results[0].stdout),
  }
}

/** The run of median time, with the most memory of any. */
export function summarise(runs) {
  const troubled = runs.find(({ trouble }) => trouble)
  if (troubled) return troubled
  return {
    ...runs.toSorted((a, b) => a.seconds - b.seconds)[runs.length >> 1],
    megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
    ...(runs.some(({ all }) => all === false) && { all: false }),
  }
}
