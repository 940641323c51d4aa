// test/unit/compare/planted.test.ts, for the engine that needs a JVM.
import { join } from 'node:path'
import { afterAll, expect, test, vi } from 'vitest'
import { diff } from '../../src/jobs/diff.js'
import { plantedTables, plants, writeDatabase, writeLake } from '../support/planted.js'
import { startMinio } from '../support/services.js'
import { startCluster } from '../support/spark-cluster.js'
import { testDatabase } from '../unit/compare/tables.js'
import { testFolder } from '../unit/monitor/runs.js'

const { db, url } = await testDatabase()
const lakes = testFolder()
const minio = await startMinio()
const cluster = await startCluster(minio.s3, [])
afterAll(() => Promise.all([cluster.stop(), minio.stop()]))
for (const name of new Set([...Object.keys(process.env), ...Object.keys(cluster.env)])) {
  if (/^(AWS_|SPARK_|PYSPARK_|JAVA_HOME$|PATH$)/.test(name)) vi.stubEnv(name, cluster.env[name])
}

const kinds = Object.keys(plants).filter((kind) => kind !== 'a lost table')

test.for(kinds.map((kind, seed) => ({ kind, seed })))('Spark objects to $kind', async ({ kind, seed }) => {
  const { tables, copies } = plantedTables(kind, seed, [['public', 'users']])
  const target = join(lakes, String(seed))
  await Promise.all([writeDatabase(db, tables), writeLake(target, copies)])
  const results = await diff({
    source: url,
    target,
    options: { key: ['k'], ...cluster.options },
    configured: {},
  })
  expect(results).toMatchObject([{ status: 'fail', engine: 'spark' }])
})
