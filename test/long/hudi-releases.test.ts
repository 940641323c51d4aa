import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { rowsBySpark, rowsByUs } from '../spark/rows.js'
import { scratchFolder } from '../support/services.js'
import { runSpark } from '../support/spark.js'

const payloads = ['OverwriteWithLatestAvroPayload', 'DefaultHoodieRecordPayload', 'EventTimeAvroPayload']
const usual = ['long', 'string', 'timestamp']

describe.for([
  { hudi: '0.14.0', spark: '3.4.1', version: 6, orderings: usual },
  { hudi: '0.15.0', spark: '3.5.5', version: 6, orderings: [...usual, 'date', 'decimal'] },
  { hudi: '1.0.2', spark: '3.5.5', version: 6, orderings: [] },
  { hudi: '1.0.2', spark: '3.5.5', version: 8, orderings: [] },
  { hudi: '1.2.0', spark: '3.5.5', version: 6, orderings: [...usual, 'decimal'] },
])('Hudi $hudi, table version $version', ({ hudi, spark, version, orderings }) => {
  const folder = scratchFolder()
  const names = [
    ...payloads.map((payload) => `${payload}_int`),
    ...orderings.map((type) => `DefaultHoodieRecordPayload_${type}`),
  ]
  const script = join(import.meta.dirname, '../spark/write_release.py')
  beforeAll(() => runSpark(script, [folder, String(version), ...names], { versions: { hudi, spark } }))
  afterAll(() => rmSync(folder, { recursive: true, force: true }))

  test.for(names)('%s gives the rows that this release reads', async (name) => {
    const steps = (rows) => rows.map(({ id, step }) => [id, step])
    expect(steps(await rowsByUs(folder, name))).toEqual(steps(rowsBySpark(folder, name)))
  })
})
