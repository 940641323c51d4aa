import Dockerode from 'dockerode'

export const docker = new Dockerode()

/** The names of the containers, networks and volumes that the engine holds. */
export async function holdings() {
  const containers = await docker.listContainers({ all: true })
  const networks = await docker.listNetworks({ filters: { type: ['custom'] } })
  const { Volumes } = await docker.listVolumes()
  return [
    ...containers.flatMap(({ Names }) => Names),
    ...[...networks, ...(Volumes ?? [])].map(({ Name }) => Name),
  ]
}

/** The address of each published port. */
export async function publishedOn() {
  const containers = await docker.listContainers()
  return containers.flatMap(({ Ports }) => Ports.filter((port) => port.PublicPort).map(({ IP }) => IP))
}

/** What the containers run, their health checks included. */
export async function commandLines() {
  const lines = (await docker.listContainers()).map(async ({ Id }) => {
    const container = docker.getContainer(Id)
    const [{ Config }, { Processes }] = await Promise.all([
      container.inspect(),
      container.top({ ps_args: '-efww' }),
    ])
    return [Config.Entrypoint, Config.Cmd, Config.Healthcheck?.Test, ...Processes].flat().join(' ')
  })
  return (await Promise.all(lines)).join('\n')
}
