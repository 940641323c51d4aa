import { readdirSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { expect, test } from 'vitest'
import { hasSmallDisks, onSmallDisk } from '../support/disk.js'
import { cliPath, node } from '../support/project.js'
import { testDatabase } from '../unit/compare/tables.js'
import { testFolder } from '../unit/lake/folders.js'

// Each side is 640 MB as text, more than a comparison may hold in memory on up to four cores.
const rows = 1_000_000
const { url, table } = await testDatabase()
const text = `SELECT n, repeat(md5(n::text), 20) FROM generate_series(1, ${rows}) n`
// By an integer key the rows would be shared out into parts that fit.
const source = await table('id numeric primary key, v text', text)
const target = await table('id numeric primary key, v text', `${text} WHERE n <> 500000`)
const args = ['diff', url, url, '--table', source.name, '--target-table', target.name, '--exact', '--json']
const hasFewCores = availableParallelism() <= 4

test.runIf(hasFewCores)('a join that outgrows its memory spills to disk, and cleans up', async () => {
  const folder = testFolder()
  const running = node([cliPath, ...args], { env: { TMPDIR: folder } })
  const spilled = () => readdirSync(folder, { recursive: true }).filter((name) => name.includes('/spill/'))
  await expect.poll(spilled, { timeout: 300_000 }).not.toEqual([])
  const [{ metrics }] = JSON.parse((await running).stdout)
  expect(metrics).toMatchObject({ source_rows: rows, missing: 1, extra: 0, changed: 0 })
  expect(readdirSync(folder)).toEqual([])
})

test.runIf(hasFewCores && hasSmallDisks)(
  'a disk with room for the rows but not for the spill is a clear error',
  async () => {
    const folder = testFolder()
    const { exitCode, all } = await onSmallDisk('1300m', folder, args)
    expect(all).toContain(`The disk of ${folder} is full.`)
    expect(all).toContain('left: []')
    expect(exitCode).toBe(2)
  },
)
