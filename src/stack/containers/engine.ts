import { existsSync } from 'node:fs'
import { hostname } from 'node:os'
import Dockerode from 'dockerode'
import { type ContainerRuntimeClient, getContainerRuntimeClient } from 'testcontainers'
import { CdcError, messageOf } from '../../model/errors.js'
import { loopback } from '../ports.js'

export interface ContainerEngine {
  client: ContainerRuntimeClient
  docker: Dockerode
  /** Root in its containers is the user on this machine. */
  rootless: boolean
}

const answersWithin = 10_000
const isLoopback = (host = ''): boolean => /^(localhost|127\.[\d.]+|\[?::1\]?)$/.test(host)

/** The engine that Testcontainers finds. Throws the reason if there is none that the stack can use. */
export async function reachEngine(): Promise<ContainerEngine> {
  const { DOCKER_HOST: address, TESTCONTAINERS_HOST_OVERRIDE: declaredHost } = process.env
  if (address) await requireAnswer(address)

  // Kafka tells its clients this host. Testcontainers reads it once, and would guess a gateway.
  process.env.TESTCONTAINERS_HOST_OVERRIDE = loopback
  const client = await getContainerRuntimeClient()
    .catch(() => Promise.reject(new CdcError('no container engine answers')))
    .finally(() => {
      if (declaredHost === undefined) delete process.env.TESTCONTAINERS_HOST_OVERRIDE
      else process.env.TESTCONTAINERS_HOST_OVERRIDE = declaredHost
    })
  const docker = client.container.dockerode
  const info: { Name: string; SecurityOptions?: string[] } = await docker.info()
  if (existsSync('/.dockerenv') && info.Name !== hostname() && !isLoopback(declaredHost)) {
    throw new CdcError('the engine runs outside this container, so its loopback ports are out of reach')
  }
  return { client, docker, rootless: info.SecurityOptions?.includes('name=rootless') ?? false }
}

/** Testcontainers would go on to other engines, where this one does not answer. */
async function requireAnswer(address: string): Promise<void> {
  if (!/^(unix|tcp|https?):\/\/./.test(address) || !URL.canParse(address)) {
    throw new CdcError('DOCKER_HOST is neither a unix:// nor a tcp:// address')
  }
  const { protocol, hostname: host } = new URL(address)
  if (protocol !== 'unix:' && !isLoopback(host)) {
    throw new CdcError(`DOCKER_HOST names another machine, ${host}, whose loopback ports are out of reach`)
  }
  try {
    await new Dockerode({ timeout: answersWithin }).ping()
  } catch (error) {
    throw new CdcError(`no container engine answers at DOCKER_HOST (${messageOf(error)})`)
  }
}
