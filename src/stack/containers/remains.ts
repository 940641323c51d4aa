// The supervisor outlives its owner and clears up, as Ryuk would, which publishes a port on every interface.
import { hostname } from 'node:os'
import type Dockerode from 'dockerode'

const stackLabel = 'vitest-cdc.stack'
const hostLabel = 'vitest-cdc.host'
const supervisorLabel = 'vitest-cdc.supervisor'

/** For every container and network of the stack in this folder. */
export function labelsOf(folder: string): Record<string, string> {
  return { [stackLabel]: folder, [hostLabel]: hostname(), [supervisorLabel]: String(process.pid) }
}

/** Another process may be removing the same thing. */
export function unlessGone(error: { statusCode?: number }): void {
  if (error.statusCode !== 404 && error.statusCode !== 409) throw error
}

export async function removeContainer(container: Dockerode.Container): Promise<void> {
  await container.remove({ force: true, v: true }).catch(unlessGone)
}

export async function removeStack(docker: Dockerode, folder: string): Promise<void> {
  const filters = { label: [`${stackLabel}=${folder}`] }
  const containers = await docker.listContainers({ all: true, filters })
  await Promise.all(containers.map(({ Id }) => removeContainer(docker.getContainer(Id))))
  const networks = await docker.listNetworks({ filters })
  await Promise.all(networks.map(({ Id }) => docker.getNetwork(Id).remove().catch(unlessGone)))
}

/** Removes this machine's stacks whose supervisor was killed, or did not survive a reboot. */
export async function removeOrphans(docker: Dockerode): Promise<void> {
  const networks = await docker.listNetworks({ filters: { label: [`${hostLabel}=${hostname()}`] } })
  const orphans = networks.flatMap(({ Labels = {} }) =>
    hasEnded(Number(Labels[supervisorLabel])) ? (Labels[stackLabel] ?? []) : [],
  )
  // One that resists is no reason to refuse a new stack.
  await Promise.allSettled(orphans.map((folder) => removeStack(docker, folder)))
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH'
  }
}
