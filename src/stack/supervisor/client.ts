import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, existsSync, openSync } from 'node:fs'
import { chmod, mkdir, mkdtemp, rm } from 'node:fs/promises'
import type { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { execa } from 'execa'
import { remote } from '../../clients/rpc.js'
import { packageFolder } from '../../config/package-files.js'
import { CdcError } from '../../model/errors.js'
import { endOfLog, logFile, logFolder } from '../logs.js'
import { signalGroup } from '../processes/runtime.js'
import { removeRemains } from '../runtimes.js'
import type { Control } from './control.js'
import { controlSocket, privateFolder, readRecord } from './record.js'

export interface Supervisor {
  folder: string
  control: Control
}

export function supervisorAt(folder: string): Supervisor {
  return { folder, control: remote<Control>(controlSocket(folder), "The stack's supervisor") }
}

/** An `owned` supervisor ends with this process. A `detached` one stays until it is told to go down. */
export async function startSupervisor(lifetime: 'owned' | 'detached'): Promise<Supervisor> {
  const folder = await mkdtemp(join(tmpdir(), 'vitest-cdc-'))
  await chmod(folder, 0o711)
  for (const below of [privateFolder(folder), logFolder(folder)]) await mkdir(below, { mode: 0o700 })

  const log = logFile(folder, 'supervisor')
  const errors = openSync(log, 'a')
  const main = join(packageFolder, 'dist/stack/supervisor/main.js')
  const child = spawn(process.execPath, [main, folder, lifetime], {
    cwd: folder,
    detached: true,
    stdio: ['pipe', 'pipe', errors],
  })
  closeSync(errors)
  const [stdin, stdout] = [child.stdin as Socket, child.stdout as Socket]
  await Promise.race([once(stdout, 'data'), once(stdout, 'close')])
  if (!existsSync(controlSocket(folder))) {
    const message = `The stack's supervisor did not start. ${endOfLog(log)}`
    await rm(folder, { recursive: true, force: true })
    throw new CdcError(message)
  }
  for (const handle of [child, stdin, stdout]) handle.unref()
  return supervisorAt(folder)
}

/** Ends the stack, also when its supervisor was killed and cannot. */
export async function takeDown({ folder, control }: Supervisor): Promise<void> {
  await control.down().catch(() => {})
  if (!existsSync(privateFolder(folder))) return
  const { services, runtime } = readRecord(folder)
  await removeRemains(folder, runtime)
  for (const { pid, name } of services) {
    // An id may have gone to another process since, so the process must show that it is this stack's.
    const { stdout } = await execa('ps', ['eww', '-o', 'command=', '-p', String(pid)], { reject: false })
    if (stdout?.includes(folder))
      signalGroup(pid, ['postgres', 'target'].includes(name) ? 'SIGQUIT' : 'SIGKILL')
  }
  await rm(folder, { recursive: true, force: true, maxRetries: 3 })
}
