// Runs inside the project that run.js makes, and writes its timings to timings.json.
import { writeFileSync } from 'node:fs'
import { ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3'
import { test } from 'vitest-cdc'

/** By MinIO's clock, so that the harness does not time itself. */
async function lastCommitAt({ s3: { endpoint, region, ...credentials } }) {
  const client = new S3Client({ endpoint, region, credentials, forcePathStyle: true })
  const listing = { Bucket: 'cdc-bucket', Prefix: 'hudi-tables/todos/.hoodie/timeline/' }
  const { Contents } = await client.send(new ListObjectsV2Command(listing)).finally(() => client.destroy())
  return Math.max(...Contents.filter(({ Key }) => Key.endsWith('.commit')).map((file) => file.LastModified))
}

test('one update at a time', async ({ db, lake, pipeline, expect }) => {
  const todos = db.table('todos')
  await expect(todos).toBeReplicatedTo(lake)
  const firstRowsAt = Date.now()

  const trips = []
  for (let trip = 0; trip < 13; trip++) {
    const changes = await todos.mutate({ updates: 1 })
    const committedAt = Number(changes.transactions[0].committedAt)
    await expect(changes).toBePropagatedTo(lake)
    const wait = Date.now() - committedAt
    trips.push({ wait, delay: (await lastCommitAt(pipeline.endpoints)) - committedAt })
  }
  writeFileSync('timings.json', JSON.stringify({ firstRowsAt, trips }))
})
