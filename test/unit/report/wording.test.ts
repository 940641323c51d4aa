// What a user reads first, and what must not go unsaid.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openTestTable } from '../../../src/api/test-table.js'
import { replicated } from '../../../src/checks/replicated.js'
import { activities } from '../../../src/clients/activity.js'
import { runReported } from '../../../src/jobs/reported.js'
import { validate } from '../../../src/jobs/validate.js'
import { progressLine } from '../../../src/report/progress.js'
import { sqlFiles } from '../../../src/stack/init/migrations.js'
import { literalTable } from '../../../src/stores/literal/literal-table.js'
import { testDatabase } from '../compare/tables.js'
import { testFolder } from '../lake/folders.js'

const { db, url } = await testDatabase()
await db.query('CREATE TABLE orders (id int PRIMARY KEY, note text)')

function standardError() {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
  onTestFinished(() => write.mockRestore())
  return () => write.mock.calls.map(([text]) => text).join('')
}

test('fuzzing or a scenario on a table that does not exist names the nearest', async () => {
  await expect(openTestTable({ source: db, access: 'own' }, { table: 'ordres' }, 'fuzz')).rejects.toThrow(
    'table: the source has no table ordres. Did you mean orders?',
  )
})

test('the progress of validate names the table and the phase', async () => {
  standardError()
  const lines = []
  async function* job(harness, seed, stages) {
    for await (const result of validate(harness, { seed, stages, changes: {}, options: {} })) yield result
  }
  const attach = { source: url, target: url }
  const add = Set.prototype.add
  const running = globalThis[Symbol.for('vitest-cdc.activities')]
  running.add = (activity) => {
    add.call(running, activity)
    lines.push(progressLine(activities(), Date.now()))
  }
  onTestFinished(() => delete running.add)
  const report = await runReported(
    'validate',
    { options: { attach }, root: await testFolder() },
    job,
    () => {},
  )
  expect(report.problems).toEqual([])
  expect(lines[0]).toMatch(/^opening the pipeline \(\d+ s\)$/)
  expect(lines).toContainEqual(
    expect.stringMatching(/checking orders, baseline .*validate has 0 results so far \(\d+ s\)$/),
  )
})

test("a folder's migrations in other languages are named", async () => {
  const printed = standardError()
  const folder = join(await testFolder(), 'migrations')
  mkdirSync(folder)
  for (const name of ['001_a.sql', '002_b.go', '002_b_test.go', 'V3__Fill.java', 'embed.go', '004.md'])
    writeFileSync(join(folder, name), '')
  expect(await sqlFiles(folder)).toEqual([join(folder, '001_a.sql')])
  expect(printed()).toContain(`only the .sql files of ${folder}, and not 002_b.go, V3__Fill.java. For`)
})

test.each([
  ['at the barrier', undefined, 'barrier'],
  ['while polling', { reason: 'it is read-only', showsLag: true }, 'polled'],
])('a stage that has stopped %s fails with `live` as it does without', async (_, noBarrier, evidence) => {
  const stages = [{ stage: 'subscription', passed: false, detail: 'is disabled', ms: 1 }]
  const stopped = { passed: false, stages, position: {}, stoppedBy: 'subscription_disabled' }
  const route = { tables: [], stages: { cannotProve: async () => noBarrier, pass: async () => stopped } }
  const [source, target] = [literalTable([{ id: 1 }, { id: 2 }]), literalTable([{ id: 1 }])]
  for (const live of [false, true]) {
    const pair = { name: 't', label: 't', source, target, options: { live }, wait: { route, timeout: 200 } }
    const findings = [{ kind: 'stopped', cause: 'subscription_disabled' }]
    expect(await replicated(pair)).toMatchObject({ status: 'fail', evidence, findings, stages })
  }
})
