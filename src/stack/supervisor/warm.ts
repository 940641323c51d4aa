import { existsSync } from 'node:fs'
import { mkdir, readFile, realpath, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { packageFolder, packageVersion } from '../../config/package-files.js'
import { cacheFolder, shortHash } from '../processes/cache.js'
import { type Supervisor, startSupervisor, supervisorAt, takeDown } from './client.js'

/** Says where a project's warm stack is, and which copy of this package runs it. */
interface Pointer {
  version: 1
  folder: string
  release: string
}

const release = `${packageFolder}@${packageVersion}`

async function pointerFile(root: string): Promise<string> {
  return join(cacheFolder(), 'stacks', `${shortHash(await realpath(root))}.json`)
}

/** The stack that `up` left for this project. What remains of one whose supervisor has died is cleared. */
export async function findWarmStack(root: string): Promise<(Supervisor & { outdated: boolean }) | undefined> {
  const file = await pointerFile(root)
  if (!existsSync(file)) return undefined
  const pointer: Pointer = JSON.parse(await readFile(file, 'utf8'))
  const supervisor = supervisorAt(pointer.folder)
  const answers = await supervisor.control.status().catch(() => undefined)
  if (answers) return { ...supervisor, outdated: pointer.release !== release }
  await endWarmStack(root, supervisor)
  return undefined
}

export async function startWarmStack(root: string): Promise<Supervisor> {
  const file = await pointerFile(root)
  await mkdir(dirname(file), { recursive: true })
  const supervisor = await startSupervisor('detached')
  const pointer: Pointer = { version: 1, folder: supervisor.folder, release }
  try {
    await writeFile(file, JSON.stringify(pointer), { flag: 'wx' })
    return supervisor
  } catch (error) {
    await takeDown(supervisor)
    // Another `up` was quicker.
    const other = await findWarmStack(root)
    if (other) return other
    throw error
  }
}

export async function endWarmStack(root: string, supervisor: Supervisor): Promise<void> {
  await takeDown(supervisor)
  await rm(await pointerFile(root), { force: true })
}
