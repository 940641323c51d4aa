import { describe, expect, test } from 'vitest'
import { ForbiddenError } from '../../../src/clients/kafka-connection.js'
import { connectorAdvice } from '../../../src/pipeline/debezium/connector-advice.js'
import { deliveryRisk } from '../../../src/pipeline/debezium/marker-safety.js'
import {
  excludingList,
  filteredOut,
  heartbeatTopic,
  messageTopic,
  topicOf,
  transactionTopic,
} from '../../../src/pipeline/debezium/settings.js'

describe('whether what a marker gives rise to can be delivered', () => {
  const creating = { 'auto.create.topics.enable': 'true' }
  const strict = { 'auto.create.topics.enable': 'false' }
  const acls = { ...creating, 'authorizer.class.name': 'StandardAuthorizer' }
  const byConnect = { 'topic.creation.default.partitions': '1' }
  const dropped = { 'message.prefix.exclude.list': 'vitest-cdc' }
  const avro = { 'value.converter': 'io.confluent.connect.avro.AvroConverter' }
  const transactions = { ...byConnect, 'provide.transaction.metadata': 'true' }

  test.for([
    ['the broker creates topics', {}, creating, {}],
    ['nothing creates topics', {}, strict, {}, 'block the connector on the topic p.message'],
    ['the topic exists', {}, strict, { 'p.message': 0n }],
    ['Connect creates topics', byConnect, strict, {}],
    ['ACLs may forbid that', byConnect, acls, {}, 'might not be able to create'],
    ["the broker's settings are hidden", byConnect, undefined, {}, 'might not be able to create'],
    ['the topic is hidden', {}, creating, { 'p.message': 'hidden' }, 'may not describe'],
    ['a registry has not seen a marker', avro, creating, { 'p.message': 0n }, 'schema registry'],
    ['a registry has', avro, creating, { 'p.message': 1n }],
    ['markers are dropped', { ...dropped, ...avro }, acls, { '__debezium-heartbeat.p': 'hidden' }],
    ['heartbeats have no topic', dropped, strict, {}, 'the topic __debezium-heartbeat.p'],
    ['transactions get a topic', transactions, strict, {}],
    [
      'transactions get none',
      { 'provide.transaction.metadata': 'true' },
      strict,
      { 'p.message': 1n },
      'p.transaction',
    ],
  ])('%s', async ([, settings, broker, topics, obstacle]) => {
    const kafka = {
      brokerSettings: async () => broker,
      async endOffsets(topic) {
        if (topics[topic] === 'hidden') throw new ForbiddenError({ brokers: [] }, 'Describe', topic)
        return topic in topics ? { 0: topics[topic] } : undefined
      },
    }
    expect(await deliveryRisk({ 'topic.prefix': 'p', ...settings }, kafka)).toEqual(
      obstacle && expect.stringContaining(obstacle),
    )
  })
})

describe("Debezium 1's settings", () => {
  const old = {
    'database.server.name': 'shop',
    'table.whitelist': 'public.orders',
    'column.blacklist': 'public.orders.card',
    'heartbeat.topics.prefix': 'beat',
    'provide.transaction.metadata': 'true',
  }
  const table = (name) => ({ schema: 'public', name })

  test('name the topics', () => {
    expect([
      topicOf(old, table('orders')),
      messageTopic(old),
      heartbeatTopic(old),
      transactionTopic(old),
    ]).toEqual(['shop.public.orders', 'shop.message', 'beat.shop', 'shop.transaction'])
  })

  test('leave out tables and columns, but not beside `topic.prefix`, as Debezium 2 ignores them', () => {
    expect(filteredOut(old, table('orders'))).toBeUndefined()
    expect(filteredOut(old, table('users'))).toContain('table.whitelist')
    expect(excludingList(old, 'column', 'public.orders.card')).toBe('column.blacklist')
    expect(filteredOut({ ...old, 'topic.prefix': 'shop' }, table('users'))).toBeUndefined()
  })

  test('are called removed only from Debezium 2 on', () => {
    const isRemoved = (version) => JSON.stringify(connectorAdvice(old, version)).includes('was removed')
    expect([undefined, '1.9.8.Final', '2.0.0.Final'].map(isRemoved)).toEqual([false, false, true])
  })
})
