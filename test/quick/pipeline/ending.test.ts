import { expect, test } from 'vitest'
import { openTopics } from '../../../src/pipeline/kafka/topics.js'
import { openEnds } from '../../../src/pipeline/pipeline.js'
import { writerStage } from '../../../src/pipeline/writer/stage.js'

const [orders, audit] = ['orders', 'audit'].map((name) => ({ schema: 'public', name }))

test("the wait for a writer's first commit ends when a service dies", async () => {
  const run = new AbortController()
  const progress = () => {
    run.abort(new Error('writer exited'))
    return false
  }
  const ends = { source: { schema: 'public' } }
  const writer = writerStage(ends, { name: 'writer', progress }, { topics: {} })
  const logEnds = [{ table: orders, topic: 'orders', endOffsets: { 0: 1n } }]
  await expect(writer.firstCommit({ logEnds }, Date.now() + 60_000, run.signal)).rejects.toThrow(
    'writer exited',
  )
})

test('a run that has ended opens no source or target, which nothing would close', async () => {
  const options = {
    endpoints: { source: 'postgres://127.0.0.1:1/none', target: import.meta.dirname },
    tables: {},
  }
  await expect(openEnds(options, AbortSignal.abort(new Error('ended')))).rejects.toThrow('ended')
})

test('progress is not sought in the topics of tables that the connector leaves out', async () => {
  const ends = { source: { listSchemas: async () => [{ tables: [orders, audit] }] }, optionsOf: () => ({}) }
  const client = {
    endOffsets: async (topic) => (topic === 'orders' ? { 0: 3n } : Promise.reject(new Error('forbidden'))),
  }
  const topics = openTopics(ends, client, async ({ name }) => (name === 'orders' ? [name] : []), {})
  expect(await topics.recentEnds()).toEqual([{ table: orders, topic: 'orders', endOffsets: { 0: 3n } }])
})
