// `diff --live` with a role that may only read, on the reference pipeline, while its tables are being written.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { packageFolder } from '../../src/config/package-files.js'
import { openPostgres } from '../../src/stores/postgres/catalog.js'
import { createProject } from '../support/project.js'
import { loseUpdate, writeSteadily } from '../support/traffic.js'

const runs = 20
const project = createProject({
  'schema.sql': `
    CREATE TABLE sound (id serial PRIMARY KEY, n int, flag boolean);
    CREATE TABLE lossy (id serial PRIMARY KEY, n int, flag boolean);
    INSERT INTO sound (n, flag) SELECT 0, true FROM generate_series(1, 1000);
    INSERT INTO lossy (n, flag) SELECT 0, true FROM generate_series(1, 1000);
    INSERT INTO lossy SELECT -run, 0, true FROM generate_series(1, ${runs}) run;
    CREATE ROLE reader LOGIN PASSWORD 'reader-secret';
    GRANT SELECT ON sound, lossy TO reader;`,
  'cdc.config.yaml': 'init: schema.sql\n',
})
let db
let diff
let env

beforeAll(async () => {
  const { stdout, all } = await project.cli(['up', '--json'])
  expect(stdout, all).toContain('"up":true')
  const { endpoints, lake } = JSON.parse(readFileSync(JSON.parse(stdout).file, 'utf8'))
  db = openPostgres(endpoints.postgres)
  const { hostname, port, pathname } = new URL(endpoints.postgres)
  env = {
    ...{ SOURCE_HOST: hostname, SOURCE_PORT: port, SOURCE_DATABASE: pathname.slice(1), LAKE_URL: lake },
    ...{ SOURCE_USER: 'reader', SOURCE_PASSWORD: 'reader-secret' },
    AWS_ENDPOINT_URL: endpoints.s3.endpoint,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: endpoints.s3.accessKeyId,
    AWS_SECRET_ACCESS_KEY: endpoints.s3.secretAccessKey,
  }
  const source = endpoints.postgres.replace(/\/\/.*@/, '//reader:reader-secret@')
  diff = async (...flags) => {
    const { stdout, all } = await project.cli(['diff', source, lake, '--json', ...flags], { env })
    expect(stdout, all).toMatch(/^\[/)
    return JSON.parse(stdout)
  }
  expect(await diff('--timeout', '240000')).toMatchObject([{ status: 'ok' }, { status: 'ok' }])
})
afterAll(async () => {
  await db?.close()
  await project.remove()
})

test("the monitor's example finds the pipeline and its slot in good health", async () => {
  project.write({ 'cdcanary.yml': readFileSync(join(packageFolder, 'examples/monitoring/cdcanary.yml')) })
  const { exitCode, all } = await project.cli(['check', '--no-alert', '--state', 'state.json'], { env })
  expect(exitCode, all).toBe(0)
  expect(all).toMatch(/ok .*500 rows sampled[\s\S]*ok .*1 slot in good health/)
})

test(`${runs} runs raise no false alarm, and each finds its lost update`, { timeout: 1_800_000 }, async ({
  onTestFinished,
}) => {
  const writers = await Promise.all(['sound', 'lossy'].map((table) => writeSteadily(db, table)))
  onTestFinished(() => Promise.all(writers.map(({ stop }) => stop())))
  // Without --live, the rows in flight are enough to fail.
  expect(await diff('-t', 'sound')).toMatchObject([{ status: 'fail' }])

  // A run lasts as long as its patience, so they overlap. Each leaves out the lost updates of the others.
  const [inParallel, inTurn] = [pLimit(4), pLimit(1)]
  async function run(id) {
    await inTurn(() => loseUpdate(db, `UPDATE lossy SET n = 1 WHERE id = ${id}`))
    const results = await diff(
      '-t',
      'sound,lossy',
      '--live',
      '--timeout',
      '60000',
      '--where',
      `id > 0 OR id = ${id}`,
    )
    expect.soft(results, JSON.stringify(results)).toMatchObject([
      { status: 'ok', findings: [] },
      {
        status: 'fail',
        findings: [{ kind: 'changed', key: { id }, columns: [{ name: 'n', source: 1, target: 0 }] }],
      },
    ])
    return results.map(({ metrics }) => metrics.pending)
  }
  const pending = (
    await Promise.all(Array.from({ length: runs }, (_, at) => inParallel(() => run(-1 - at))))
  ).flat()
  console.log(`rows in flight: ${Math.min(...pending)} to ${Math.max(...pending)}`)
  expect(Math.min(...pending)).toBeGreaterThan(0)
})
