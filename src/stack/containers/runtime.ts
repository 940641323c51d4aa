import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import type Dockerode from 'dockerode'
import type { StartedTestContainer } from 'testcontainers'
import { CdcError, messageOf } from '../../model/errors.js'
import type { StackPlan } from '../plan.js'
import { isCoordinate, type Running, type Runtime, type RuntimeContext, type Service } from '../service.js'
import { startNew } from './create.js'
import type { ContainerEngine } from './engine.js'
import { createImages } from './images.js'
import { requireConfluentTag } from './modules.js'
import { createNetwork } from './network.js'
import { publicImages } from './recipes.js'
import { labelsOf, removeContainer, removeOrphans, removeStack } from './remains.js'
import { follow } from './running.js'
import { containerSite } from './site.js'

/** A service's container holds its data, so it stays until the service is wiped. */
interface Made {
  container: Dockerode.Container
  started: Promise<StartedTestContainer>
}

export async function createContainerRuntime(
  engine: ContainerEngine,
  context: RuntimeContext,
  plan: () => StackPlan,
): Promise<Runtime> {
  const { folder, signal } = context
  await removeOrphans(engine.docker)
  const network = await createNetwork(engine.docker, folder)
  const surroundings = { engine, network, labels: labelsOf(folder) }
  const images = createImages(engine, context, plan)
  const made = new Map<string, Made>()
  const goingDown = once(signal, 'abort').then((): [string] => [''])

  async function launchNew(service: Service, log: string): Promise<Running> {
    const jars = service.jars.filter(isCoordinate).map(images.withJar)
    // A pull cannot be cancelled, only left.
    const [image, ...jarImages] = await Promise.race([
      Promise.all([images.forService(service), ...jars]),
      goingDown,
    ])
    signal.throwIfAborted()
    return new Promise((resolve, reject) => {
      const started = startNew(surroundings, {
        service,
        image,
        jarImages,
        async created(container) {
          made.set(service.name, { container, started })
          const running = await follow(container, log)
          // Testcontainers would wait on for the ports of a container that has exited.
          const ranToItsEnd = running.exited.then(
            async () => (await container.inspect()).State.Error && started,
          )
          Promise.race([started, ranToItsEnd]).then(() => resolve(running), reject)
        },
      })
      started.catch((error: unknown) => reject(cannotStart(service, error)))
    })
  }

  async function launchAgain({ container }: Made, service: Service, log: string): Promise<Running> {
    signal.throwIfAborted()
    const running = await follow(container, log)
    await container.start().catch((error: unknown) => Promise.reject(cannotStart(service, error)))
    return running
  }

  return {
    site: containerSite(network, plan),

    check(services) {
      requireConfluentTag(publicImages(plan()).kafka)
      const empty = services.find(({ command, image }) => command.length === 0 && !image)
      if (empty) throw new CdcError(`services.${empty.name} needs an \`image\` or a \`command\`.`)
    },

    launch(service, log) {
      const earlier = made.get(service.name)
      return earlier ? launchAgain(earlier, service, log) : launchNew(service, log)
    },

    async exec({ name }, command, content) {
      const container = await made.get(name)?.started
      if (!container) throw new CdcError(`${name} is not running.`)
      const target = `/tmp/${randomUUID()}`
      await container.copyContentToContainer([{ content, target }])
      const { exitCode, stderr } = await container.exec(['sh', '-c', 'exec "$@" <"$0"', target, ...command])
      return { succeeded: exitCode === 0, output: stderr }
    },

    // By name, as a start that failed half way leaves one too.
    async wipe(service) {
      made.delete(service)
      await removeContainer(engine.docker.getContainer(`${network.name}-${service}`))
    },

    close: () => removeStack(engine.docker, folder),
  }
}

function cannotStart({ name, program }: Service, error: unknown): CdcError {
  const reason = messageOf(error).trim()
  const isMissing = program === 'user' && /executable file .*not found|no such file/i.test(reason)
  const remedy = isMissing ? " Give it an `image` that has the program, or set runtime: 'processes'." : ''
  return new CdcError(`${name} could not start in its container: ${reason}.${remedy}`, { cause: error })
}
