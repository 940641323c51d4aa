import { expect, test } from 'vitest'
import { createProject, vitestConfig } from '../support/project.js'

test("a table with Hudi's metadata table takes commit after commit", async ({ onTestFinished }) => {
  const project = createProject({
    'vitest.config.ts': vitestConfig(
      `{ writer: { reference: { hudi: { 'hoodie.metadata.enable': true } } } }`,
    ),
    'commits.test.ts': `
      import { test } from 'vitest-cdc'
      test('commits', async ({ db, lake, expect }) => {
        const table = await db.createTable('id int primary key, v text')
        await table.mutate({ inserts: 3 })
        for (let commit = 0; commit < 13; commit++) {
          await expect(await table.mutate({ updates: 1 })).toBePropagatedTo(lake)
        }
      })`,
  })
  onTestFinished(project.remove)
  const { exitCode, output } = await project.vitest()
  expect(exitCode, output).toBe(0)
})
