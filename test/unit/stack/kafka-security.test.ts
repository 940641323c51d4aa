// A real broker, with a listener that asks for TLS and a login, and with ACLs.
import { readFileSync, rmSync } from 'node:fs'
import kafkajs from 'kafkajs'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { asAdmin, kafkaClient, kafkaFor } from '../../../src/clients/kafka.js'
import { createTopics } from '../../../src/stack/pipelines/topics.js'
import { propertiesFile } from '../../../src/stack/services/java.js'
import { kafkaService } from '../../../src/stack/services/kafka.js'
import { certificateIn } from '../../support/certificate.js'
import { scratchFolder, startAlone } from '../../support/services.js'
import { recordsOf } from '../../support/topics.js'

const folder = scratchFolder()
const sasl = { mechanism: 'plain', username: 'ci', password: 'kafka-secret' }
let broker
let address
let owner

beforeAll(async () => {
  const { cert, key } = await certificateIn(folder)
  broker = await startAlone(async (site, plan) => {
    const service = await kafkaService(site, plan)
    const { outside } = await site.port('kafka', 9093, 'secured')
    address = { brokers: [outside], tls: { ca: cert }, sasl }
    const secured = {
      'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL',
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.key': readFileSync(key, 'utf8'),
      'ssl.keystore.certificate.chain': readFileSync(cert, 'utf8'),
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
      'sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.sasl_ssl.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required user_ci="${sasl.password}";`,
    }
    const plain = service.files['server.properties'].replace(/listeners=.*/g, `$&,SASL_SSL://${outside}`)
    return { ...service, files: { ...service.files, 'server.properties': plain + propertiesFile(secured) } }
  })
  owner = { brokers: [broker.address] }
  await createTopics(owner, {}, ['orders', 'secret', 'open.unreadable', 'transactional'])
  const { AclResourceTypes, ResourcePatternTypes, AclOperationTypes, AclPermissionTypes } = kafkajs
  const grant = {
    ...{ principal: 'User:ci', host: '*', permissionType: AclPermissionTypes.ALLOW },
    ...{ operation: AclOperationTypes.DESCRIBE, resourceType: AclResourceTypes.TOPIC },
    ...{ resourcePatternType: ResourcePatternTypes.PREFIXED, resourceName: 'o' },
  }
  await asAdmin(owner, (admin) => admin.createAcls({ acl: [grant] }))
  await vi.waitFor(endOffsets, 20_000)
})
afterAll(async () => {
  await broker?.stop()
  rmSync(folder, { recursive: true })
})

function endOffsets(more?) {
  const client = kafkaClient({ ...address, ...more })
  return client.endOffsets('orders').finally(client.close)
}

test('offsets are read through TLS and SASL', async () => {
  expect(await endOffsets()).toEqual({ 0: 0n })
})

test('a wrong password is named, and not shown', async () => {
  const error = await endOffsets({ sasl: { ...sasl, password: 'wrong-secret' } }).catch((thrown) => thrown)
  expect(error.message).toMatch(/authentication failed.*Check its brokers, tls and sasl/i)
  expect(error.message).not.toContain('-secret')
})

function clientOf(user) {
  const client = kafkaClient(user)
  onTestFinished(client.close)
  return client
}

async function producerOf(options = {}) {
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner
  const producer = (await kafkaFor(owner)).producer({ createPartitioner, retry: { retries: 20 }, ...options })
  onTestFinished(producer.disconnect)
  await producer.connect()
  return producer
}

test('a topic that the user may not describe is told from one that is not there', async () => {
  const client = clientOf(address)
  const asked = await Promise.allSettled(['orders', 'open.absent', 'secret'].map(client.endOffsets))
  const refusal = 'The Kafka user ci may not describe the topic secret'
  expect(asked.map(({ value, reason }) => value ?? reason?.message)).toEqual([
    { 0: 0n },
    undefined,
    expect.stringContaining(refusal),
  ])
  await expect(recordsOf(address, 'secret')).rejects.toThrow(refusal)
  await expect(client.groupOffsets('lake')).rejects.toThrow('may not describe the group lake')
  expect(await client.brokerSettings(['auto.create.topics.enable'])).toBeUndefined()
  expect(await asAdmin(owner, (admin) => admin.listTopics())).not.toContain('open.absent')
})

test('a topic that the user may not read is waited for up to its end', async () => {
  const topic = 'open.unreadable'
  await (await producerOf()).send({ topic, messages: [{ value: 'a' }] })
  expect(await clientOf(address).committedEnds(topic, { 0: 1n })).toEqual({ 0: 1n })
  await expect(recordsOf(address, topic)).rejects.toThrow(`may not read the topic ${topic}`)
})

test("a transactional topic ends after its last committed record, where a consumer's offset stops", async () => {
  const topic = 'transactional'
  const client = clientOf(owner)
  const producer = await producerOf({ transactionalId: 'one', idempotent: true, maxInFlightRequests: 1 })
  const ends = async () => {
    const high = await client.endOffsets(topic)
    return [high[0], (await client.committedEnds(topic, high))?.[0]]
  }
  async function begin(...batches) {
    const transaction = await producer.transaction()
    for (const count of batches)
      await transaction.send({ topic, messages: Array(count).fill({ value: 'a' }) })
    return transaction
  }
  // The marker that ends a transaction is written after the producer is answered.
  const settled = () => expect.poll(ends, { timeout: 20_000 })

  await (await begin(1)).abort()
  await settled().toEqual([2n, 0n])
  await (await begin(2)).commit()
  await settled().toEqual([5n, 4n])
  const open = await begin(30, 7)
  expect(await ends()).toEqual([42n, undefined])
  expect(await recordsOf(owner, topic)).toHaveLength(2)
  await open.abort()
  await settled().toEqual([43n, 4n])
  await (await begin(1)).commit()
  await settled().toEqual([45n, 44n])
})
