import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { stringify } from 'yaml'
import { withWorkspace } from '../../../src/clients/duckdb/workspace.js'
import { createProject, vitestConfig } from '../../support/project.js'
import { testDatabase } from './tables.js'

// One table with every kind of declared difference. Row 1 is right and row 2 is just wrong in each column.
// Row 3 is filtered out, row 4 is marked deleted, and row 5 gives away a masked value.
const { db, url } = await testDatabase()
await db.query(`
  CREATE TABLE people (code int, name text, score float8, price numeric(8,4), photo bytea, card text, note text);
  INSERT INTO people SELECT code, 'ada', 1, 1.2399, '\\xff', '4111-2222-333' || code, 'x' FROM unnest('{1,2,3,5}'::int[]) code`)
const copy = `FROM (VALUES
  (1, 'ADA', 1.5::DOUBLE, 1.23::DECIMAL(8,2), 'ff', '#####3331', 'u'),
  (2, 'Ada', 1.6, 1.22, 'fe', '#####3331', 'u'),
  (4, 'ADA', 1, 1.23, 'ff', '#####3334', 'd'),
  (5, 'ADA', 1, 1.23, 'ff', '4111-2222-3335', 'u')
) t(CODE, NAME, SCORE, AMOUNT, PHOTO, CARD, OP)`

const declared = {
  key: ['code'],
  ignoreCase: true,
  ignoreColumns: ['note'],
  where: 'code <> 3',
  deleted: { column: 'op', value: 'd' },
  columns: {
    name: { transform: 'upper(name)' },
    score: { tolerance: 0.5 },
    price: { target: 'amount', precision: 2 },
    photo: { encoding: 'hex' },
    card: { masked: true, transform: `'#####' || right(card, 4)` },
  },
}
const flags = [
  ...['--target-table', 'persons', '--key', 'code', '--ignore-case', '--ignore-columns', 'note'],
  ...['--where', declared.where, '--deleted', 'op=d'],
  ...Object.entries(declared.columns).flatMap(([name, options]) =>
    Object.entries(options).flatMap(([option, value]) => ['--column', `${name}.${option}=${value}`]),
  ),
]
const config = {
  attach: { source: url, lake: 'lake' },
  tables: { people: { target: 'persons', ...declared } },
}

const project = createProject({
  'declared.yaml': stringify(config),
  'cdc.config.ts': `
    const config = ${JSON.stringify(config)}
    config.tables.people.columns.name.transform = (row: { name: string }) => row.name.toUpperCase()
    export default config`,
  'empty.yaml': 'version: 1',
  'vitest.config.ts': vitestConfig(),
  'people.test.ts': `
    import { openLake, postgres, test } from 'vitest-cdc'
    test('configured', ({ db, lake, expect }) => expect(db.table('people')).not.toBeReplicatedTo(lake, { timeout: 1 }))
    test('given', async ({ db, lake, expect }) => {
      const source = postgres(db.url)
      const options = { ...${JSON.stringify(declared)}, timeout: 1 }
      await expect(source.table('people')).not.toBeReplicatedTo(openLake(lake.address).table('PERSONS'), options)
      await source.close()
    })`,
})
afterAll(project.remove)
const folder = join(project.root, 'lake/PERSONS')
mkdirSync(folder, { recursive: true })
await withWorkspace(({ connection }) => connection.run(`COPY (${copy}) TO '${folder}/rows.parquet'`))

const inShort = ({ findings }) =>
  findings.map(({ kind, key, columns = [] }) =>
    [kind, key?.code, ...columns.map(({ name }) => name)].join(' '),
  )
const found = ['changed 2 name score price photo card', 'changed 5 card', 'unmasked 5']

test.for([
  ['flags', ['--config', 'empty.yaml', ...flags]],
  ['a YAML file', ['--config', 'declared.yaml']],
  ['a TypeScript file, with a function', []],
])('diff takes every declared difference from %s', async ([, args]) => {
  const { stdout, all } = await project.cli(['diff', url, 'lake', '--json', ...args])
  expect(stdout, all).not.toBe('')
  expect(JSON.parse(stdout).map(inShort), all).toEqual([found])
})

test('a matcher takes them from the configuration file, and from its last argument', async () => {
  const { exitCode, output } = await project.vitest()
  expect(exitCode, output).toBe(0)
  expect(project.report().results.map(inShort)).toEqual([found, found])
})
