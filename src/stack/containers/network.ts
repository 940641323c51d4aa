import { basename } from 'node:path'
import type Dockerode from 'dockerode'
import { poll } from '../../clients/poll.js'
import { CdcError, messageOf } from '../../model/errors.js'
import { labelsOf } from './remains.js'

/**
 * A network on which each service keeps one address. The engine's own DNS forgets a container that is down,
 * and Kafka's clients give up on a name that does not resolve, where they would retry an address.
 */
export interface StackNetwork {
  name: string
  addressOf(service: string): string
  /** `name:address` for each service that has been given an address. */
  hosts(): string[]
}

const firstHost = 10

export async function createNetwork(docker: Dockerode, folder: string): Promise<StackNetwork> {
  const name = basename(folder)
  const options = { Name: name, Labels: labelsOf(folder) }
  // An engine fixes addresses only in a subnet that it was given, so it first picks a free one.
  const claimSubnet = async (): Promise<string> => {
    const trial = await docker.createNetwork(options)
    const { IPAM } = await trial.inspect()
    await trial.remove()
    const Subnet = IPAM?.Config?.find((range) => range.Subnet?.includes('.'))?.Subnet ?? ''
    await docker.createNetwork({ ...options, IPAM: { Driver: 'default', Config: [{ Subnet }] } })
    return Subnet
  }
  // A stack that starts at the same moment can take it in between.
  const claimed = await poll(
    () => claimSubnet().catch((error: unknown) => new Error(messageOf(error))),
    (result) => !(result instanceof Error && /overlap|already used/i.test(result.message)),
    { deadline: Date.now() + 10_000 },
  )
  if (claimed instanceof Error) {
    throw new CdcError(
      `The engine could not make a network: ${claimed.message}. Try \`docker network prune\`.`,
    )
  }

  const addresses = new Map<string, string>()
  return {
    name,
    addressOf(service) {
      const next = claimed.replace(/(\d+)\/\d+$/, (_, last) => `${+last + firstHost + addresses.size}`)
      const address = addresses.get(service) ?? next
      addresses.set(service, address)
      return address
    },
    hosts: () => [...addresses].map(([service, address]) => `${service}:${address}`),
  }
}
