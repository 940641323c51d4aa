import { describe } from 'vitest'
import { kafkaLog, test } from 'vitest-cdc'
import { sideOf } from '../../src/api/sides.js'
import { failureOf } from '../support/failure.js'
import { compare } from '../unit/compare/tables.js'
import {
  changedIds,
  collections,
  columnFor,
  columnsOf,
  customTypes,
  idsMatching,
  idsOf,
  large,
  lostTypes,
  lostValues,
  numbers,
  rowsOf,
  texts,
  times,
} from '../unit/compare/type-matrix.js'

// Each table costs the writer a commit, so the types share two. Their schema keeps them from `expect(db)`.
const matrices = { edges: { ...numbers, ...texts, ...times, ...collections }, large }

const ignoreColumns = [...Object.keys(lostValues), ...lostTypes].map(columnFor)
let changes: unknown

test.beforeAll(async ({ db, pipeline }) => {
  await db.query(`${customTypes}; CREATE SCHEMA types`)
  // Postgres does not replicate an unlogged table.
  const statements = Object.entries(matrices).map(
    ([name, matrix]) => `
      CREATE TABLE types.${name} (${columnsOf(matrix)});
      INSERT INTO types.${name} VALUES ${rowsOf(matrix)};
      CREATE UNLOGGED TABLE types.${name}_shifted (${columnsOf(matrix)});
      INSERT INTO types.${name}_shifted VALUES ${rowsOf(matrix, { shifted: true })}`,
  )
  changes = await db.capture(() => db.query(statements[0]), { tables: ['types.edges'] })
  await db.query(statements[1])
  await pipeline.sync({ tables: Object.keys(matrices).map((name) => `types.${name}`) })
})

describe.for(Object.entries(matrices))('%s, through the pipeline', ([name, matrix]) => {
  const table = `types.${name}`
  const carried = Object.entries(matrix).filter(([type]) => !lostTypes.includes(type))
  const findingsOf = async (source, target) => {
    const stores = [source, target].map((handle) => sideOf(handle, 'A table').store)
    return (await compare(...stores)).findings
  }

  test('every value is equal, but for those that are really lost', async ({ db, lake, expect }) => {
    const findings = await findingsOf(db.table(table), lake.table(table))
    for (const [type, values] of carried) {
      expect.soft(changedIds(findings, type), type).toEqual(idsMatching(values, lostValues[type]))
    }
    const others = findings.filter(({ kind }) => kind !== 'changed')
    expect(others.map(({ kind, columns }) => [kind, columns?.[0].name])).toEqual(
      lostTypes.filter((type) => matrix[type]).map((type) => ['missing_column', columnFor(type)]),
    )
  })

  test('the smallest change to each value fails', async ({ db, lake, expect }) => {
    const findings = await findingsOf(db.table(`${table}_shifted`), lake.table(table))
    for (const [type, values] of carried) {
      // A lost value may have turned into its neighbour.
      const isCarried = (id) => !idsMatching(values, lostValues[type]).includes(id)
      expect.soft(changedIds(findings, type).filter(isCarried), type).toEqual(idsOf(values).filter(isCarried))
    }
  })
})

test('a matcher fails on the lost values, and passes without their columns', async ({ db, lake, expect }) => {
  const edges = db.table('types.edges')
  const message = await failureOf(expect(edges).toBeReplicatedTo(lake))
  expect(message).toContain('NaN or an infinity was lost')
  expect(message).toContain("The target has no column 'interval_array'.")
  await expect(edges).toBeReplicatedTo(lake, { ignoreColumns })
})

test('the history matchers read every type in Debezium’s events', async ({ db, lake, expect }) => {
  const edges = db.table('types.edges')
  await expect(changes).toBeLoggedIn(kafkaLog(edges), { ignoreColumns })
  await expect(kafkaLog(edges)).toReplayTo(lake, { ignoreColumns })
  await expect(kafkaLog(edges)).toReplayTo(edges, { ignoreColumns })
})
