import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { afterAll, afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { requireConfluentTag } from '../../../src/stack/containers/modules.js'
import { mountsOf } from '../../../src/stack/containers/placement.js'
import { createRuntime } from '../../../src/stack/runtimes.js'
import { acceptsConnections } from '../../../src/stack/services/probes.js'
import { scratchFolder } from '../../support/services.js'

const folder = scratchFolder()
const deadSocket = `unix://${join(folder, 'dead.sock')}`
afterEach(() => vi.unstubAllEnvs())
afterAll(() => rmSync(folder, { recursive: true }))

async function choose(choice, address) {
  vi.stubEnv('DOCKER_HOST', address)
  const said = []
  const context = { folder, progress: (line) => said.push(line), signal: new AbortController().signal }
  const { site } = await createRuntime(choice, context, () => ({}))
  return { runtime: site.runtime, said }
}

test('auto takes processes where the engine does not answer, and says why', async () => {
  expect(await choose('auto', deadSocket)).toEqual({
    runtime: 'processes',
    said: [expect.stringMatching(/^no container engine answers at DOCKER_HOST \(.*dead\.sock\)$/)],
  })
})

test('containers without an engine is an error with a remedy', async () => {
  await expect(choose('containers', deadSocket)).rejects.toThrow(
    /^Cannot run containers: no container engine answers at DOCKER_HOST .* set runtime: 'processes'\.$/,
  )
  await expect(choose('containers', join(folder, 'dead.sock'))).rejects.toThrow(
    'DOCKER_HOST is neither a unix:// nor a tcp:// address',
  )
})

test('processes asks no engine', async () => {
  expect(await choose('processes', deadSocket)).toEqual({ runtime: 'processes', said: [] })
})

test("Kafka's image must carry its version", () => {
  requireConfluentTag('mirror:5000/cp-kafka:7.9.1')
  for (const image of ['confluentinc/cp-kafka', 'confluentinc/cp-kafka:latest', 'apache/kafka:4.3.1']) {
    expect(() => requireConfluentTag(image)).toThrow('Set `images.kafka`')
  }
})

test('the project is mounted to be written, and files outside it to be read', () => {
  const service = {
    command: ['python'],
    workingDirectory: '/home/app',
    inputs: ['/home/app', '/home/app/job.py', '/home/app-shared/lib.py'],
    jars: ['a.b:c:1', '/jars/x.jar', '/jars/x.jar'],
  }
  const mounts = (given) =>
    mountsOf(given).map(({ Target, ReadOnly }) => `${Target} ${ReadOnly ? 'ro' : 'rw'}`)
  expect(mounts(service)).toEqual(['/home/app rw', '/home/app-shared/lib.py ro', '/jars/x.jar ro'])
  expect(mounts({ ...service, command: [], inputs: ['/home/app/a'], jars: [] })).toEqual(['/home/app/a ro'])
})

test("a port that accepts and hangs up, as an engine's proxy does, is not ready", async () => {
  const serve = async (onConnection) => {
    const server = createServer(onConnection).listen(0, '127.0.0.1')
    onTestFinished(() => void server.close())
    await once(server, 'listening')
    return { outside: `127.0.0.1:${server.address().port}` }
  }
  expect(await acceptsConnections(await serve((socket) => socket.destroy()))).toBe(false)
  expect(await acceptsConnections(await serve((socket) => socket.resume()))).toBe(true)
  expect(await acceptsConnections(await serve((socket) => socket.end('hello')))).toBe(true)
})
