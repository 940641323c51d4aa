import { join } from 'node:path'
import { execa } from 'execa'
import { packageFolder, pinnedVersions } from '../../src/config/package-files.js'
import { ensureInstalled } from '../../src/stack/processes/cache.js'
import { toolsFor } from '../../src/stack/processes/packages.js'

export const ownFile = (name) => join(packageFolder, 'test/long/own-files', name)

/** Runs a program of the stack's own JDK. */
export async function jdk(program, args, cwd) {
  const { packages, env } = toolsFor({ program: 'kafka', jars: [] }, pinnedVersions)
  const context = { progress: console.error, signal: new AbortController().signal }
  await Promise.all(packages.map((item) => ensureInstalled(item, context)))
  await execa(join(env.JAVA_HOME, 'bin', program), ['-J-XX:TieredStopAtLevel=1', ...args], { cwd })
}

/** The titles of the tests that did not pass. There must have been `count`. */
export function notPassed({ tests, output }, count) {
  if (process.env.SHOW) console.log(output)
  if (Object.keys(tests).length !== count) throw new Error(`Expected ${count} tests:\n${output}`)
  return Object.keys(tests).filter((title) => tests[title].status !== 'passed')
}
