import { createRequire } from 'node:module'
import { expect, test } from 'vitest'
import { clusterOf, kafkajs, recordsIn } from '../../../src/clients/internals/kafkajs.js'

const require = createRequire(import.meta.url)

test('only a queue with requests in it sets a timer', () => {
  kafkajs()
  const queue = new (require('kafkajs/src/network/requestQueue'))({ logger: { debug() {} } })
  queue.checkPendingRequests()
  expect(queue.throttleCheckTimeoutId).toBeNull()
  queue.pending.push({})
  queue.scheduleCheckPendingRequests()
  expect(queue.throttleCheckTimeoutId).not.toBeNull()
  clearTimeout(queue.throttleCheckTimeoutId)
})

test("a consumer's cluster is had without connecting, and its brokers take the untyped requests", async () => {
  const cluster = await clusterOf(new (kafkajs().Kafka)({ brokers: ['127.0.0.1:1'] }))
  expect(cluster.isConnected()).toBe(false)
  const broker = cluster.brokerPool.createBroker({ connectionPool: {}, logger: cluster.rootLogger })
  expect([broker.findGroupCoordinator, broker.leaveGroup]).toEqual([
    expect.any(Function),
    expect.any(Function),
  ])
})

test('a fetch is cut to its offset, and loses aborted and control records', () => {
  const record = (offset, producerId, more = {}) => ({
    offset,
    key: null,
    batchContext: { producerId, inTransaction: true },
    ...more,
  })
  const abort = { isControlRecord: true, key: Buffer.of(0, 0, 0, 0) }
  const fetched = {
    messages: [record('0', '1'), record('1', '1'), record('2', '2'), record('3', '2', abort)],
    abortedTransactions: [{ producerId: '2', firstOffset: '2' }],
  }
  const { all, committed } = recordsIn(fetched, 'todos', '1')
  expect(all.map(({ offset }) => offset)).toEqual(['1', '2', '3'])
  expect(committed.map(({ offset }) => offset)).toEqual(['1'])
})
