import { mavenRecipe } from '../maven.js'
import type { StackPlan } from '../plan.js'
import { freeLoopbackPort, loopback } from '../ports.js'
import { isCoordinate, type Site } from '../service.js'
import type { StackNetwork } from './network.js'

// These three are where pipeline/Dockerfile puts things.
export const serviceFolder = '/var/cdc'
export const pipelineInImage = '/opt/pipeline'
const jarsInImage = '/opt/jars'

/** Where pipeline/jar.Dockerfile leaves a jar, and where it goes in a service's container. */
export const fetchedJars = '/jars'

export function containerSite(network: Pick<StackNetwork, 'addressOf'>, plan: () => StackPlan): Site {
  const outside = new Map<string, Promise<number>>()
  return {
    runtime: 'containers',
    bind: '0.0.0.0',
    async port(service, usual, purpose = '') {
      network.addressOf(service)
      // The engine would pick another port at each start.
      const free = outside.get(`${service}/${purpose}`) ?? freeLoopbackPort()
      outside.set(`${service}/${purpose}`, free)
      return { listen: usual, inside: `${service}:${usual}`, outside: `${loopback}:${await free}` }
    },
    folder: () => serviceFolder,
    pipeline: pipelineInImage,
    jarFolder: (profile) => `${jarsInImage}/${profile}`,
    jar: (reference) =>
      isCoordinate(reference) ? `${fetchedJars}/${mavenRecipe(reference).fileName}` : reference,
    // Not every engine shares this machine's temporary folder, but both sides reach MinIO.
    checkpoint: (writer) => `s3a://${plan().buckets[0]}/checkpoints/${writer}`,
  }
}
