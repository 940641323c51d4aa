// A real broker, with a listener that asks for TLS and a login.
import { readFileSync, rmSync } from 'node:fs'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { kafkaClient } from '../../../src/clients/kafka.js'
import { createTopics } from '../../../src/run/topics.js'
import { propertiesFile } from '../../../src/stack/services/java.js'
import { kafkaService } from '../../../src/stack/services/kafka.js'
import { certificateIn } from '../../support/certificate.js'
import { scratchFolder, startAlone } from '../../support/services.js'

const folder = scratchFolder()
const sasl = { mechanism: 'plain', username: 'ci', password: 'kafka-secret' }
let broker
let address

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
      'sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.sasl_ssl.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required user_ci="${sasl.password}";`,
    }
    const plain = service.files['server.properties'].replace(/listeners=.*/g, `$&,SASL_SSL://${outside}`)
    return { ...service, files: { ...service.files, 'server.properties': plain + propertiesFile(secured) } }
  })
  await createTopics({ brokers: [broker.address] }, {}, ['orders'])
})
afterAll(async () => {
  await broker?.stop()
  rmSync(folder, { recursive: true })
})

function endOffsets(more) {
  const client = kafkaClient({ ...address, ...more })
  return client.endOffsets('orders').finally(client.close)
}

test('offsets are read through TLS and SASL', async () => {
  await expect.poll(endOffsets, { timeout: 20_000 }).toEqual({ 0: 0n })
})

test('a wrong password is named, and not shown', async () => {
  const error = await endOffsets({ sasl: { ...sasl, password: 'wrong-secret' } }).catch((thrown) => thrown)
  expect(error.message).toMatch(/authentication failed.*Check its brokers, tls and sasl/i)
  expect(error.message).not.toContain('-secret')
})
