import type Dockerode from 'dockerode'
import { type GenericContainer, type StartedTestContainer, Wait } from 'testcontainers'
import { pipelineFolder } from '../../config/package-files.js'
import type { Service } from '../service.js'
import type { ContainerEngine } from './engine.js'
import { containerFor } from './modules.js'
import type { StackNetwork } from './network.js'
import { mountsOf, ownerOf, portBindingsOf, projectFolderOf } from './placement.js'
import { removeContainer } from './remains.js'
import { fetchedJars, pipelineInImage, serviceFolder } from './site.js'

export interface ContainerContext {
  engine: ContainerEngine
  network: StackNetwork
  labels: Record<string, string>
}

export interface Creation {
  service: Service
  image: string
  /** An image for each of the service's Maven jars. */
  jarImages: string[]
  /** The container exists, and has yet to start. */
  created(container: Dockerode.Container): Promise<void>
}

/** Makes a service's container and starts it. Whether it is ready is for the service's own probe to say. */
export function startNew(surroundings: ContainerContext, creation: Creation): Promise<StartedTestContainer> {
  const { engine, network, labels } = surroundings
  const { service, image, jarImages, created } = creation
  const project = projectFolderOf(service)
  const container = containerFor(service, image, {
    creating(options, host) {
      const endpoint = {
        Aliases: [service.name],
        IPAMConfig: { IPv4Address: network.addressOf(service.name) },
      }
      options.NetworkingConfig = { EndpointsConfig: { [network.name]: endpoint } }
      host.PortBindings = portBindingsOf(service)
      options.ExposedPorts = Object.fromEntries(Object.keys(host.PortBindings).map((port) => [port, {}]))
      host.Mounts = mountsOf(service)
      host.ExtraHosts = network.hosts()
    },
    async created(id) {
      const made = engine.docker.getContainer(id)
      for (const jarImage of jarImages) await copyJars(surroundings, jarImage, made)
      await created(made)
    },
  })
    .withName(`${network.name}-${service.name}`)
    .withHostname(service.name)
    .withNetworkMode(network.name)
    .withLabels(labels)
    .withAutoCleanup(false)
    .withWaitStrategy(Wait.forAll([]))

  if (!service.settings) addFiles(container, service)
  if (project) container.withWorkingDir(project)
  if (project && !service.image && !engine.rootless) {
    const { user, passwd } = ownerOf(project)
    container.withUser(user).withCopyContentToContainer([{ content: passwd, target: '/etc/passwd' }])
  }
  return container.start()
}

function addFiles(container: GenericContainer, { program, files }: Service): void {
  container.withCopyContentToContainer(
    Object.entries(files).map(([name, content]) => ({ content, target: `${serviceFolder}/${name}` })),
  )
  if (program === 'spark') {
    container.withCopyDirectoriesToContainer([{ source: pipelineFolder, target: pipelineInImage }])
  }
}

async function copyJars(
  { engine, labels }: ContainerContext,
  image: string,
  to: Dockerode.Container,
): Promise<void> {
  const from = await engine.docker.createContainer({ Image: image, Labels: labels, Cmd: ['true'] })
  try {
    await to.putArchive(await from.getArchive({ path: fetchedJars }), { path: '/' })
  } finally {
    await removeContainer(from)
  }
}
