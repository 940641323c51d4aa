import type { StackPlan } from '../plan.js'
import { type Service, type Site, serviceDefaults } from '../service.js'
import { javaCommand, loggingFile, propertiesFile } from './java.js'
import { repliesTo } from './probes.js'

export const kafkaPort = (site: Site) => site.port('kafka', 9092)

export const largestRecordBytes = String(64 * 1024 * 1024)

/** Its length, API 18 in version 0, a correlation id and no client id. */
const apiVersionsRequest = Buffer.from('0000000a 0012 0000 00000001 ffff'.replaceAll(' ', ''), 'hex')

export async function kafkaService(site: Site, { versions }: StackPlan): Promise<Service> {
  const port = await kafkaPort(site)
  const controller = await site.port('kafka', 9094, 'controller')
  const home = site.folder('kafka')
  const settings = {
    'offsets.topic.replication.factor': '1',
    'offsets.topic.num.partitions': '1',
    'transaction.state.log.replication.factor': '1',
    'transaction.state.log.num.partitions': '1',
    'transaction.state.log.min.isr': '1',
    'group.initial.rebalance.delay.ms': '0',
    'group.min.session.timeout.ms': '1000',
    'message.max.bytes': largestRecordBytes,
    'log.cleaner.dedupe.buffer.size': '2097152',
  }
  const node = {
    'process.roles': 'broker,controller',
    'node.id': '1',
    'controller.quorum.voters': `1@127.0.0.1:${controller.listen}`,
    'controller.listener.names': 'CONTROLLER',
    listeners: `PLAINTEXT://${site.bind}:${port.listen},CONTROLLER://127.0.0.1:${controller.listen}`,
    'advertised.listeners': `PLAINTEXT://${port.inside}`,
    'log.dirs': `${home}/data`,
  }
  const java = javaCommand(home, [`${site.jarFolder('kafka')}/*`], site.classArchive?.('kafka'))
  const file = `${home}/server.properties`
  return {
    ...serviceDefaults,
    name: 'kafka',
    program: 'kafka',
    versions: [versions.java, versions.kafka],
    setup: [...java, 'kafka.tools.StorageTool', 'format', '-t', 'dml0ZXN0LWNkYy1rYWZrYQ', '-c', file],
    command: [...java, 'kafka.Kafka', file],
    usesArchive: true,
    files: {
      'server.properties': propertiesFile({ ...settings, ...node }),
      'log4j2.properties': loggingFile({ 'kafka.server.KafkaRaftServer': 'info' }),
    },
    settings,
    ports: [port],
    lasting: true,
    ready: () => repliesTo(port, apiVersionsRequest),
  }
}
