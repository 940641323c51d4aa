import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { pipelineFolder } from '../../config/package-files.js'
import type { StackPlan } from '../plan.js'
import { shortHash } from '../processes/cache.js'
import { isCoordinate, type Service } from '../service.js'

/** Changes when the service's description, its image or a file that it runs does. */
export async function fingerprint(service: Service, { images }: StackPlan): Promise<string> {
  const paths = [...service.inputs, ...service.jars.filter((jar) => !isCoordinate(jar))]
  if (service.program === 'spark') paths.push(join(pipelineFolder, 'writer'))
  return shortHash([service, images, await Promise.all(paths.map(changeTimes))])
}

// Unlike the time of modification, the time of change cannot be set back by a copy or a build tool.
async function changeTimes(path: string): Promise<unknown> {
  const status = await stat(path)
  if (!status.isDirectory()) return status.ctimeMs
  const names = (await readdir(path)).filter((name) => name !== '__pycache__').sort()
  return Promise.all(names.map(async (name) => [name, await changeTimes(join(path, name))]))
}
