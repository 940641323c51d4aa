import type { Settings } from '../config/options.js'
import type { StackAddresses } from './services/endpoints.js'

/** Settings that were written for the user's own Kafka and services, pointed at the stack's. */
export function readdressed(settings: Settings, { kafka, services }: StackAddresses): Settings {
  function forStack(name: string, value: string): string {
    if (name.endsWith('bootstrap.servers')) return kafka
    if (name.endsWith('security.protocol')) return 'PLAINTEXT'
    // There is one broker.
    if (/^topic\.creation\..*\.(replication\.factor|min\.insync\.replicas)$/.test(name)) return '1'
    // A host that is one of the user's `services`, as in their compose file.
    const [, scheme, host = '', path = ''] = /^(https?:\/\/)([\w-]+)(?::\d+)?(\/.*)?$/.exec(value) ?? []
    return Object.hasOwn(services, host) ? `${scheme}${services[host]}${path}` : value
  }
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, forStack(name, value)]))
}
