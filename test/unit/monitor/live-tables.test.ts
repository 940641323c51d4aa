import { afterAll, expect, test } from 'vitest'
import { replicated } from '../../../src/checks/replicated.js'
import { postgres } from '../../../src/vitest/index.js'
import { failureOf } from '../../support/failure.js'
import { cliPath, node } from '../../support/project.js'
import { testDatabase } from '../compare/tables.js'

const { db, url, table } = await testDatabase()
const handle = postgres(url)
afterAll(() => handle.close())

/** The table, which runs `sql` once it has been read for the first time. */
function changedAfterOneRead(read, sql) {
  let reads = 0
  async function snapshot() {
    const taken = await read.snapshot()
    return { ...taken, close: () => taken.close().then(() => ++reads === 1 && db.query(sql)) }
  }
  return { name: read.name, address: read.address, snapshot }
}

test.for([
  ['an integer key', 'int primary key', 3],
  ['a key that cannot be looked up', 'interval primary key', 3],
  ['no key', 'int', 4],
])('with %s, rows that arrive are pending', async ([, key, pending]) => {
  const source = await table(`id ${key}, n int`, "('1', 1), ('2', 2), ('3', 3)")
  const copy = await table(`id ${key}, n int`, "('1', 1), ('2', 0), ('9', 9)")
  const target = changedAfterOneRead(
    copy,
    `DELETE FROM ${copy.name}; INSERT INTO ${copy.name} TABLE ${source.name}`,
  )
  const pair = { name: 't', label: 't', source, target, options: { live: true }, wait: { once: true } }
  expect(await replicated(pair)).toMatchObject({
    status: 'ok',
    metrics: { missing: 0, extra: 0, changed: 0, pending },
  })
})

test('a row that never arrives fails diff and each matcher', async () => {
  const [source, target] = [await table('id int primary key', '(1), (2)'), await table('id int', '(1)')]
  const flags = ['-t', source.name, '--target-table', target.name, '--live', '--timeout', '100', '--json']
  const { exitCode, stdout } = await node([cliPath, 'diff', url, url, ...flags])
  expect([exitCode, JSON.parse(stdout)]).toMatchObject([
    2,
    [{ status: 'fail', metrics: { missing: 1, pending: 0 } }],
  ])

  for (const matcher of ['toBeReplicatedTo', 'toHaveSameKeysAs', 'toHaveSameRowCountAs']) {
    const against = ({ name }) =>
      expect(handle.table(source.name))[matcher](handle.table(name), { live: true, timeout: 100 })
    await against(source)
    expect(await failureOf(against(target))).toMatch(/They stayed so for 100 ms[\s\S]*id=2/)
  }
})

test('a missing column or table is not waited for', async () => {
  const source = await table('id int primary key, n int', '(1, 1)')
  const pair = { name: 't', label: 't', source, options: { live: true }, wait: { once: true } }
  expect(await replicated({ ...pair, target: await table('id int', '(1)') })).toMatchObject({
    status: 'fail',
    findings: [{ kind: 'missing_column' }],
  })
  expect((await replicated({ ...pair, target: db.table('absent') })).status).toBe('error')
})
