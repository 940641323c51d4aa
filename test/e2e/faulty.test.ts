// The quick part of the fault matrix, and what users see of a faulty pipeline. `npm run faults` runs it all.
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { packageFolder } from '../../src/config/package-files.js'
import { faultyWriter } from '../faults/catalog.js'
import { createProject, node, vitestConfig } from '../support/project.js'

const project = createProject({ 'vitest.config.ts': vitestConfig() })
afterAll(project.remove)

test.each([
  ['writer:quick', 7],
  ['connector:quick', 2],
])('the faults of %s are caught, with their hops and causes', async (FAULTS, count) => {
  const args = [
    join(packageFolder, 'node_modules/vitest/vitest.mjs'),
    'run',
    '--config',
    'test/faults/vitest.config.ts',
  ]
  const { exitCode, all } = await node(args, { cwd: packageFolder, env: { FAULTS } })
  expect(exitCode, all).toBe(0)
  expect(all).toMatch(new RegExp(`Tests +${count} passed`))
})

test('`validate` exits 2 on a writer that loses deletes, and a known limit shows in the report', async () => {
  const conformance = {
    table: 'lost_delete',
    only: ['insert_then_delete', 'key_change'],
    knownLimits: { insert_then_delete: 'we purge nightly' },
  }
  project.write({
    'schema.sql': 'CREATE TABLE lost_delete (id int PRIMARY KEY, v text)',
    'cdc.config.yaml': JSON.stringify({ init: 'schema.sql', writer: faultyWriter, conformance }),
  })
  const { exitCode, stdout } = await project.cli(['validate', '--scenarios'])
  expect(exitCode, stdout).toBe(2)
  expect(stdout).toMatch(/FAIL +change_propagation_validation_lost_delete.*First wrong hop: writer/)
  expect(project.report().results.slice(-2)).toMatchObject([
    { check: 'scenario_insert_then_delete', status: 'fail', expected: 'a known limit: we purge nightly' },
    {
      check: 'scenario_key_change',
      status: 'fail',
      findings: [{ cause: 'old_key_kept' }, { cause: 'old_key_kept' }],
    },
  ])
  expect(project.read('reports/latest/index.html')).toContain('we purge nightly')
})

test('`fuzz` shrinks a fault to its shortest script, which fails when it is pasted into a test', async () => {
  const connector = { 'value.converter.replace.null.with.default': true }
  project.write({ 'cdc.config.yaml': JSON.stringify({ connector }) })
  await project.cli(['up'])
  const { exitCode, stdout, stderr } = await project.cli(['fuzz', '--sequences', '30', '--json'], {
    env: { CDC_SEED: '1' },
  })
  expect(exitCode, stderr).toBe(2)
  const [{ message, findings }] = JSON.parse(stdout)
  expect(findings).toMatchObject([{ cause: 'default_for_null' }])
  expect(message.match(/INSERT|UPDATE|DELETE|BEGIN|sync/g), message).toEqual(['INSERT', 'UPDATE'])

  const body = message.slice(message.indexOf('const table'))
  project.write({
    'pasted.test.ts': `import { test } from 'vitest-cdc'\ntest('pasted', async ({ db, lake, pipeline, expect }) => {\n${body}\n})`,
  })
  expect((await project.vitest()).tests.pasted.message).toContain("NULL became the column's default")
})
