import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { pinnedVersions } from '../../src/config/package-files.js'
import { ensureInstalled } from '../../src/stack/processes/cache.js'
import { artifactJar, profileJars, toolsFor } from '../../src/stack/processes/packages.js'
import { quickJvm } from '../../src/stack/services/java.js'
import { scratchFolder } from './services.js'

export const jdbcDriver = 'org.postgresql:postgresql:42.7.13'

/** Installs Spark. Returns the environment that finds it, and the jars of Hudi and any further Maven artifacts. */
export async function sparkHere({ jars = [], versions = {}, bundled = /^(hudi-|hadoop-aws|aws-)/ } = {}) {
  const chosen = { ...pinnedVersions, ...versions }
  const { packages, env } = toolsFor({ program: 'spark', jars }, chosen)
  const context = { progress: console.error, signal: new AbortController().signal }
  await Promise.all(packages.map((item) => ensureInstalled(item, context)))
  const { folder } = profileJars('spark', chosen)
  const own = readdirSync(folder).filter((name) => bundled.test(name))
  const classPath = [...own.map((name) => join(folder, name)), ...jars.map((jar) => artifactJar(jar).file)]
  return { env: { ...env, SPARK_LOCAL_IP: '127.0.0.1' }, classPath }
}

/** Runs a PySpark script with Hudi, and any further Maven artifacts, on its class path. */
export async function runSpark(script, args, options = {}) {
  const { env, classPath } = await sparkHere({ ...options, bundled: /^hudi-/ })
  const cwd = scratchFolder()
  const flags = [
    ...['--master', 'local[2]', '--driver-class-path', classPath.join(':')],
    ...['--driver-java-options', quickJvm.join(' '), '--conf', 'spark.ui.enabled=false'],
    ...['--conf', 'spark.serializer=org.apache.spark.serializer.KryoSerializer'],
  ]
  try {
    await execa('spark-submit', [...flags, script, ...args], { cwd, stdout: 'inherit', env })
  } finally {
    rmSync(cwd, { recursive: true, force: true })
  }
}
