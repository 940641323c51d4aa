import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterAll, afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { connectClient } from '../../../src/clients/connect.js'
import { openObjectStore } from '../../../src/clients/object-store.js'
import { connectS3 } from '../../../src/clients/s3.js'
import { openCatalog } from '../../../src/stores/open.js'
import { awsEnvironment, localS3 } from '../../support/aws.js'
import { startProxy } from '../../support/proxy.js'
import { startMinio } from '../../support/services.js'
import { testFolder } from '../monitor/runs.js'

const minio = await startMinio()
afterAll(minio.stop)
afterEach(() => vi.unstubAllEnvs())
const { client } = await connectS3(localS3(minio.s3))
await client.putObject({ Bucket: 'lake', Key: 'big', Body: Buffer.alloc(2 ** 20, 'x') })
client.destroy()

async function storeBehind(decide, timeoutSeconds = 0.5) {
  const endpoint = await startProxy(minio.s3.endpoint, decide)
  const store = openObjectStore('s3://lake', localS3({ ...minio.s3, endpoint, timeoutSeconds }))
  onTestFinished(store.close)
  return store
}

test('S3 that never answers is given up on', async () => {
  const store = await storeBehind(() => 'silence')
  await expect(store.list('')).rejects.toThrow(/Cannot use s3:\/\/lake: the request to http:\/\/127/)
})

test('so is a body that stalls, in memory or on its way to a file', async () => {
  // Under six seconds, the SDK's own limit covers the body too.
  const store = await storeBehind(({ chunk, toServer, connection }) => {
    if (!toServer) connection.received = (connection.received ?? 0) + chunk.length
    return connection.received > 2 ** 18 && 'silence'
  }, 6)
  const [object] = await store.list('')
  const reads = [store.read('big'), store.localFile(object)]
  await Promise.all(reads.map((read) => expect(read).rejects.toThrow('no answer within 6 s')))
})

test('a slow body that keeps coming is read whole', async () => {
  const store = await storeBehind(({ toServer }) => !toServer && 60)
  expect(await store.read('big')).toHaveLength(2 ** 20)
})

const folder = testFolder()
test("an AWS profile gives the region, and an endpoint under a host's name", async () => {
  let request = ''
  const through = await startProxy(minio.s3.endpoint, ({ chunk, toServer }) => {
    if (toServer) request += chunk
  })
  const endpoint = through.replace('127.0.0.1', 'localhost')
  const file = join(folder, 'config')
  writeFileSync(file, `[profile lake]\nregion = eu-north-1\nendpoint_url = ${endpoint}\n`)
  const own = {
    AWS_CONFIG_FILE: file,
    AWS_PROFILE: 'lake',
    AWS_ENDPOINT_URL: undefined,
    AWS_REGION: undefined,
  }
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) vi.stubEnv(name, undefined)
  for (const [name, value] of Object.entries({ ...awsEnvironment(minio.s3), ...own })) vi.stubEnv(name, value)
  const { accessKeyId, secretAccessKey } = minio.s3
  // Before any request, so that none can go elsewhere.
  const { settings, client } = await connectS3({ accessKeyId, secretAccessKey })
  client.destroy()
  expect(settings).toMatchObject({ endpoint, region: 'eu-north-1' })

  const store = openObjectStore('s3://lake', { accessKeyId, secretAccessKey })
  onTestFinished(store.close)
  expect(await store.list('')).toMatchObject([{ path: 'big' }])
  expect(request).toMatch(/^GET \/lake.*\/eu-north-1\/s3\//s)
  expect(store.s3()).toMatchObject({ endpoint, region: 'eu-north-1' })
})

async function startServer(answer) {
  const server = createServer(answer)
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

test.each([
  ['never answers', () => {}],
  ['stalls in a body', (_, response) => response.write('{')],
])('BigQuery that %s is given up on', async (_, answer) => {
  const catalog = await openCatalog(`bigquery://p/d?timeout_s=0.2&endpoint=${await startServer(answer)}`)
  await expect(catalog.tables()).rejects.toThrow('Cannot read bigquery://p/d: no answer within 0.2 s')
  await expect(catalog.table('t').rows()).rejects.toThrow('Cannot read bigquery://p/d.t: no answer')
})

test('a BigQuery job that never ends is cancelled', async () => {
  const paths = []
  const endpoint = await startServer(({ url }, response) => {
    paths.push(url)
    const schema = { fields: [{ name: 'id', type: 'INT64' }] }
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify({ schema, jobReference: { jobId: 'j' }, status: {}, jobComplete: false }))
  })
  const catalog = await openCatalog(`bigquery://p/d?timeout_s=1&endpoint=${endpoint}`)
  await expect(catalog.table('t').rows()).rejects.toThrow('no answer within 1 s')
  expect(paths.at(-1)).toContain('/cancel')
})

test("another server's page at Connect's address is named", async () => {
  const url = await startServer((_, response) => response.end('<html>'))
  await expect(connectClient({ url }).names()).rejects.toThrow(`${url} is not Connect`)
})
