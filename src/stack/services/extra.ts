import { asSettings } from '../../config/options.js'
import type { StackPlan } from '../plan.js'
import { type Service, type Site, serviceDefaults } from '../service.js'
import {
  addressVariables,
  expand,
  expandSettings,
  extraPort,
  type StackAddresses,
  secretVariables,
} from './endpoints.js'
import { acceptsConnections, answersHttp } from './probes.js'

/** One of the user's `services`, such as a schema registry. */
export async function extraService(
  site: Site,
  plan: StackPlan,
  inside: StackAddresses,
  name: string,
): Promise<Service> {
  const { image, command = [], env, files = [], ready } = plan.services[name] ?? {}
  const port = await extraPort(site, plan, name)
  const variables = { ...addressVariables(inside, plan), CDC_BIND: site.bind, CDC_PORT: String(port.listen) }
  return {
    ...serviceDefaults,
    name,
    program: 'user',
    image,
    command: command.map((word) => expand(word, variables)),
    env: { ...variables, ...secretVariables(inside), ...expandSettings(asSettings(env), variables) },
    inputs: files,
    workingDirectory: plan.root,
    ports: [port],
    ready: () => (ready ? answersHttp(port, ready) : acceptsConnections(port)),
  }
}
