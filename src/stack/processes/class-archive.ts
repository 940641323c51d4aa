// A JVM spends most of its start on reading and verifying classes, which an archive has done once and for all.
import { statSync } from 'node:fs'
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { execa } from 'execa'
import type { Versions } from '../../config/options.js'
import { packageVersion, pinnedVersions, pipelineFolder } from '../../config/package-files.js'
import type { ClassArchive, Program } from '../service.js'
import { type Package, packageFolder } from './cache.js'
import { toolsFor } from './packages.js'

const listedFor: Partial<Record<Program, (keyof Versions)[]>> = {
  kafka: ['java', 'kafka'],
  connect: ['java', 'kafka', 'debezium'],
  spark: ['java', 'python', 'spark', 'hudi'],
}

/** Only for the versions whose classes `pipeline/classes` lists. Its program must be installed first. */
export function classArchive(program: Program, versions: Versions): (Package & ClassArchive) | undefined {
  if (!listedFor[program]?.every((name) => versions[name] === pinnedVersions[name])) return undefined
  const { packages, env } = toolsFor({ program, jars: [] }, versions)
  const label = `${program} class archive`
  const folder = packageFolder(label, [packages.map((item) => item.folder), packageVersion])
  const [jar, archive] = [join(folder, 'paths.jar'), join(folder, 'classes.jsa')]
  const options = [`-XX:SharedArchiveFile=${archive}`]

  async function install(cancelSignal: AbortSignal): Promise<void> {
    const folders = packages.filter(({ installer }) => installer === 'maven').map((item) => item.folder)
    if (env.SPARK_HOME) folders.push(join(env.SPARK_HOME, 'jars'))
    const list = await readFile(join(pipelineFolder, 'classes', `${program}.txt.gz`))
    await mkdir(folder)
    await writeFile(join(folder, 'manifest'), await manifestOf(folders, folder))
    await writeFile(join(folder, 'list'), gunzipSync(list))
    // Without an archive the JVM is only slower, so a platform that cannot make one still runs.
    const java = execa({ cwd: folder, env, cancelSignal, reject: false })
    await java('jar', ['--create', '--file', jar, '--manifest', 'manifest'])
    await java('java', ['-Xshare:dump', '-XX:SharedClassListFile=list', ...options, '-cp', jar])
    cancelSignal.throwIfAborted()
  }
  return { label, folder, installer: 'java', install, classPath: [jar], options }
}

/** An archive holds for one order of jars, and that of `folder/*` changes when a cache is restored. */
async function manifestOf(folders: string[], from: string): Promise<string> {
  const lines = folders.map(async (folder) => {
    const names = (await readdir(folder)).filter((name) => name.endsWith('.jar'))
    const jars = names.map((name) => join(folder, name))
    // Each class is looked for in one jar after another, so the large ones go first.
    jars.sort((one, other) => statSync(other).size - statSync(one).size)
    return jars.map((jar) => `  ${relative(from, jar)}\n`).join('')
  })
  return `Class-Path: \n${(await Promise.all(lines)).join('')}`
}
