import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { openLake } from '../../src/stores/lake/lake.js'
import { openPostgres } from '../../src/stores/postgres/catalog.js'
import { createProject, vitestConfig } from '../support/project.js'
import { extensionTypes, lostTypes, lostValues, others, shapes } from '../unit/compare/extension-matrix.js'
import { compare } from '../unit/compare/tables.js'
import { changedIds, columnFor, columnsOf, idsMatching, idsOf, rowsOf } from '../unit/compare/type-matrix.js'

const matrix = { ...shapes, ...others }
const streamed = 100
const lostColumns = [...Object.keys(lostValues), ...lostTypes].map(columnFor)

const large = (name, identity) => `
  CREATE TABLE ${name} (id int PRIMARY KEY, n int, line geometry, embedding vector(1536), place address);
  ALTER TABLE ${name} REPLICA IDENTITY ${identity};
  INSERT INTO ${name} SELECT 1, 1, ST_MakeLine(ST_Point(sin(i), cos(i))), array_agg(sin(i))::vector,
    (string_agg(md5(i::text), ''), 1, NULL, NULL, NULL)::address FROM generate_series(1, 1536) i;`

// Postgres does not replicate an unlogged table.
const init = `${extensionTypes};
  CREATE TABLE edges (${columnsOf(matrix)});
  INSERT INTO edges VALUES ${rowsOf(matrix)};
  CREATE UNLOGGED TABLE shifted (${columnsOf(matrix)});
  INSERT INTO shifted VALUES ${rowsOf(matrix, { shifted: true })};
  ${large('large', 'DEFAULT')} ${large('large_full', 'FULL')}`

const tests = `
  import { kafkaLog, test } from 'vitest-cdc'
  const ignoreColumns = ${JSON.stringify(lostColumns)}
  const rows = ${JSON.stringify(rowsOf(matrix, { firstId: streamed }))}

  test('carried', async ({ db, lake, expect }) => {
    const changes = await db.capture(() => db.query('INSERT INTO edges VALUES ' + rows))
    await db.query('UPDATE large SET n = 2; UPDATE large_full SET n = 2')
    await expect(db.table('large_full')).toBeReplicatedTo(lake)
    await expect(db.table('edges')).toBeReplicatedTo(lake, { ignoreColumns })
    await expect(changes).toBePropagatedTo(lake, { ignoreColumns })
    await expect(changes).toBeLoggedIn(kafkaLog(db.table('edges')), { ignoreColumns })
    await expect(kafkaLog(db.table('edges'))).toReplayTo(db.table('edges'), { ignoreColumns })
  })
  test('lost', ({ db, lake, expect }) => expect(db.table('edges')).toBeReplicatedTo(lake))
  test('large', ({ db, lake, expect }) => expect(db.table('large')).toBeReplicatedTo(lake))`

test('PostGIS, pgvector, composites and rarer types, through a snapshot and the stream', async () => {
  const project = createProject({
    'vitest.config.ts': vitestConfig("{ init: 'init.sql' }"),
    'init.sql': init,
    'types.test.ts': tests,
  })
  onTestFinished(project.remove)
  await project.cli(['up'])
  const run = await project.vitest()
  expect.soft(run.tests.carried, run.output).toEqual({ status: 'passed', message: '' })
  expect.soft(run.tests.large.message).toContain('REPLICA IDENTITY FULL')

  const { results } = project.report()
  const findingsOf = (table) =>
    results.find(({ pair, status }) => status === 'fail' && pair.includes(table)).findings
  expect
    .soft(findingsOf('large').flatMap(({ columns }) => columns.map(({ name }) => name)))
    .toEqual(['line', 'embedding'])
  const missing = findingsOf('edges').filter(({ kind }) => kind !== 'changed')
  expect.soft(missing.map(({ columns }) => columns[0].name)).toEqual(lostTypes.map(columnFor))

  const { endpoints, lake } = JSON.parse(
    readFileSync(JSON.parse((await project.cli(['status', '--json'])).stdout).file, 'utf8'),
  )
  const [db, copy] = [openPostgres(endpoints.postgres), openLake(lake, endpoints.s3)]
  onTestFinished(() => Promise.all([db.close(), copy.close()]))
  const lost = await compare(db.table('edges'), copy.table('edges'))
  const wrong = await compare(db.table('shifted'), copy.table('edges'))
  for (const [type, values] of Object.entries(matrix).filter(([type]) => !lostTypes.includes(type))) {
    const lostIds = idsMatching(values, lostValues[type])
    expect
      .soft(changedIds(lost.findings, type), type)
      .toEqual([...lostIds, ...lostIds.map((id) => id + streamed)])
    // A lost value may have turned into its neighbour.
    const isCarried = (id) => !lostIds.includes(id)
    expect
      .soft(changedIds(wrong.findings, type).filter(isCarried), type)
      .toEqual(idsOf(values).filter(isCarried))
  }
})
