import { chownSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Kafka, logLevel } from 'kafkajs'
import { afterAll, expect, onTestFinished, test, vi } from 'vitest'
import { byDeadline } from '../../src/clients/poll.js'
import { makePlan } from '../../src/stack/make-plan.js'
import { createRuntime } from '../../src/stack/runtimes.js'
import { describeServices } from '../../src/stack/services/all.js'
import { psqlCommand } from '../../src/stack/services/postgres.js'
import { scratchFolder } from '../support/services.js'
import { docker, holdings } from './engine.js'

const root = scratchFolder()
afterAll(async () => {
  rmSync(root, { recursive: true })
  expect(await holdings()).toEqual([])
})

async function open(options = {}) {
  const folder = scratchFolder()
  const plan = await makePlan(options, root, { parts: ['kafka', 'connect'], topicPrefix: 'cdc' })
  const context = { folder, progress: () => {}, signal: new AbortController().signal }
  const runtime = await createRuntime('auto', context, () => plan)
  onTestFinished(async () => {
    await runtime.close()
    rmSync(folder, { recursive: true })
  })
  expect(runtime.site.runtime).toBe('containers')
  const services = await describeServices(runtime.site, plan, {
    postgres: 'pg-secret',
    minio: 'minio-secret',
  })
  const service = (name) => services.find((one) => one.name === name)
  const launch = (name) => runtime.launch(service(name), join(folder, name))
  const isReady = (name) =>
    service(name)
      .ready()
      .catch(() => false)
  const untilReady = (name) => vi.waitUntil(() => isReady(name), { timeout: 200_000 })
  const start = async (name) => {
    const running = await launch(name)
    await untilReady(name)
    return running
  }
  const log = (name) => readFileSync(join(folder, name), 'utf8')
  return { runtime, service, launch, isReady, untilReady, start, log }
}

const python = (code) => ({ writer: { command: ['python', '-c', code] } })

test('every service can be paused, killed and started again, with its ports and its data', async () => {
  const { runtime, service, start, isReady, untilReady } = await open()
  const names = ['postgres', 'minio', 'kafka', 'connect', 'writer']
  const sql = (text) => runtime.exec(service('postgres'), psqlCommand(service('postgres'), 'postgres'), text)
  const withAdmin = async (act) => {
    const brokers = [service('kafka').ports[0].outside]
    const admin = new Kafka({ brokers, logLevel: logLevel.NOTHING }).admin()
    return act(admin).finally(admin.disconnect)
  }

  const running = await Promise.all(names.map(start))
  expect(await sql('CREATE TABLE kept ()')).toEqual({ succeeded: true, output: '' })
  await withAdmin((admin) => admin.createTopics({ topics: [{ topic: 'kept' }] }))

  await Promise.all(running.map((one) => one.pause()))
  const answers = await Promise.all(names.map((name) => byDeadline(isReady(name), Date.now() + 1000)))
  expect(answers).toEqual(names.map(() => undefined))
  await Promise.all(running.map((one) => one.resume()))
  await Promise.all(names.map(untilReady))

  await running[0].pause()
  await Promise.all(running.map((one) => one.stop()))
  expect(await running[0].exited).toEqual({ succeeded: false, how: expect.stringContaining('SIGKILL') })
  expect(await Promise.all(names.map(isReady))).toEqual(names.map(() => false))

  const [postgres] = await Promise.all(names.map(start))
  expect((await sql('SELECT FROM kept')).succeeded).toBe(true)
  expect(await withAdmin((admin) => admin.listTopics())).toContain('kept')

  await postgres.stop()
  await runtime.wipe('postgres')
  await start('postgres')
  expect((await sql('SELECT FROM kept')).output).toContain('relation "kept" does not exist')
})

test('a batch writer runs each time that it is launched, with its output and its exit code', async () => {
  const { launch, log } = await open(python('import sys; print("né"); sys.exit(3)'))
  for (const times of [1, 2]) {
    expect(await (await launch('writer')).exited).toEqual({ succeeded: false, how: 'exited with code 3' })
    expect(log('writer')).toBe('né\n'.repeat(times))
  }
})

test("a writer has the project as its owner, its jars, and the other services' names", async () => {
  chownSync(root, 1234, 1234)
  writeFileSync(join(root, 'input'), 'from the project')
  const code = `
import getpass, os, socket, zipfile
classes = zipfile.ZipFile(os.environ["CLASSPATH"]).namelist()
print(open("input").read(), getpass.getuser(), "org/apache/commons/csv/CSVParser.class" in classes)
open("output", "w").write(socket.gethostbyname("kafka"))`
  const { launch, log } = await open({
    writer: { ...python(code).writer, jars: ['org.apache.commons:commons-csv:1.10.0'] },
  })
  await (await launch('writer')).exited
  expect(log('writer')).toBe('from the project cdc True\n')
  expect(statSync(join(root, 'output')).uid).toBe(1234)
})

test("an extra service runs its image's own command, and is ready only once it listens", async () => {
  const env = { POSTGRES_PASSWORD: 'extra-secret' }
  const { start, log } = await open({ services: { other: { image: 'postgres:17.10', port: 5432, env } } })
  await start('other')
  await vi.waitFor(() => expect(log('other')).toContain('listening on IPv4 address "0.0.0.0"'))
})

test('a service that exits at once is reported, though its port never opened', async () => {
  const { launch, log } = await open({ services: { broken: { command: ['sh', '-c', 'echo why; exit 4'] } } })
  expect((await (await launch('broken')).exited).how).toBe('exited with code 4')
  expect(log('broken')).toBe('why\n')
})

test('`images` replaces an image that would be built', async () => {
  const [{ Id }] = await docker.listImages({ filters: { reference: ['vitest-cdc-test/debian'] } })
  const { launch } = await open({
    images: { spark: 'vitest-cdc-test/debian' },
    writer: { command: ['true'] },
  })
  expect((await (await launch('writer')).exited).succeeded).toBe(true)
  expect((await docker.listContainers({ all: true })).map(({ ImageID }) => ImageID)).toEqual([Id])
})

test.for([
  [
    'a program that the image lacks',
    { writer: { command: ['node', 'writer.js'] } },
    'writer',
    /^writer could not start in its container: .*"node".* Give it an `image` that has the program/,
  ],
  [
    'an image that cannot be pulled',
    { images: { postgres: '127.0.0.1:1/postgres:17' } },
    'postgres',
    /^Cannot pull 127\.0\.0\.1:1\/postgres:17: .*connection refused.* `images\.postgres`\.$/,
  ],
  [
    'a build that fails',
    { images: { base: 'vitest-cdc-test/debian' } },
    'minio',
    /^The image for minio could not be built\.[\s\S]*micromamba: not found/,
  ],
])('%s is named', async ([, options, name, message]) => {
  const { launch } = await open(options)
  await expect(launch(name)).rejects.toThrow(message)
})
