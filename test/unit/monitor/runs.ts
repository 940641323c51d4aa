import { rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { afterAll, onTestFinished } from 'vitest'
import { parseMonitor } from '../../../src/config/monitor-load.js'
import { connectionOf } from '../../../src/monitor/connections.js'
import { runMonitor } from '../../../src/monitor/monitor.js'
import { scratchFolder } from '../../support/services.js'

export function testFolder() {
  const folder = scratchFolder()
  afterAll(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** `run` takes a configuration without its connections, and `check` the checks of two tables. */
export function monitorOf(sourceUrl, targetUrl = sourceUrl) {
  const root = testFolder()
  const connections = {
    source: connectionOf(sourceUrl).connection,
    target: connectionOf(targetUrl).connection,
  }
  async function run(options, request = {}) {
    const notes = []
    const monitor = parseMonitor({ value: { connections, ...options }, where: () => 'test' }, root)
    return {
      ...(await runMonitor(monitor, { command: 'check', note: (note) => notes.push(note), ...request })),
      notes,
    }
  }
  async function pair(source, target, checks, more = {}) {
    const end = async (connection, table) => ({ connection, table: (await table).name ?? table })
    return {
      name: 'pair',
      source: await end('source', source),
      target: await end('target', target),
      checks,
      ...more,
    }
  }
  async function check(source, target, checks, { state, ...more } = {}) {
    const { results } = await run({ pairs: [await pair(source, target, checks, more)], state })
    return Object.fromEntries(results.map((result) => [result.check, result]))
  }
  return { root, connections, run, pair, check }
}

/** Stands in for Slack until the test ends. It gives the `answers` in turn, and then 200. */
export async function startWebhook(...answers) {
  const texts = []
  const server = createServer(async (request, response) => {
    texts.push(JSON.parse(await text(request)).text)
    const [status, headers, body = 'ok'] = answers.shift() ?? [200]
    if (status) response.writeHead(status, headers).end(body)
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}/services/T0/B0/hook-secret`, texts, answers }
}
