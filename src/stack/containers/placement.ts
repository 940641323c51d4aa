import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { HostConfig, MountSettings } from 'dockerode'
import { loopback } from '../ports.js'
import { isCoordinate, type Service } from '../service.js'
import { kafkaOutsidePort } from './modules.js'
import { serviceFolder } from './site.js'

/** An image that brings its own command keeps its own working directory too. */
export function projectFolderOf({ command, workingDirectory }: Service): string | undefined {
  return command.length > 0 ? workingDirectory : undefined
}

/** The user's files, at the paths that they have here. Only the project's folder can be written. */
export function mountsOf(service: Service): MountSettings[] {
  const project = projectFolderOf(service)
  const files = new Set([...service.inputs, ...service.jars.filter((jar) => !isCoordinate(jar))])
  const others = [...files].filter((path) => !project || !join(path, '/').startsWith(join(project, '/')))
  return [...(project ? [project] : []), ...others].map((path) => {
    return { Type: 'bind', Source: path, Target: path, ReadOnly: path !== project }
  })
}

export function portBindingsOf({ program, ports }: Service): NonNullable<HostConfig['PortBindings']> {
  const bindings = ports.map(({ listen, outside }) => [
    `${program === 'kafka' ? kafkaOutsidePort : listen}/tcp`,
    [{ HostIp: loopback, HostPort: outside.split(':')[1] }],
  ])
  return Object.fromEntries(bindings)
}

/** What a writer leaves in the project must not belong to root. Hadoop wants a name for its user. */
export function ownerOf(project: string): { user: string; passwd: string } {
  const { uid, gid } = statSync(project)
  const passwd = `root:x:0:0::/root:/bin/sh\ncdc:x:${uid}:${gid}::${serviceFolder}:/bin/sh\n`
  return { user: `${uid}:${gid}`, passwd }
}
