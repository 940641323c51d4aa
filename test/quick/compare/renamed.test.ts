import { expect, test } from 'vitest'
import { replicated, sameRowCount } from '../../../src/checks/replicated.js'
import { replay } from '../../../src/compare/history/replay.js'
import { tracksOf } from '../../../src/compare/history/tracks.js'
import { matchRenamed } from '../../../src/compare/renames.js'
import { literalTable } from '../../../src/stores/literal/literal-table.js'

const matched = (sources, targets, options = {}) =>
  Object.fromEntries(matchRenamed(sources, targets, options))
const pairOf = (source, target, options = {}) => ({
  name: 't',
  label: 't',
  source: literalTable(source),
  target: literalTable(target),
  options,
  wait: { once: true, timeout: 100 },
})

test.for([
  ['unit-price', ['unit_price', 'unit_u002dprice', 'unit__price']],
  ['2nd', ['_2nd', '_u0032nd', '__nd', '_nd']],
  ['größe (cm)', ['gr__e__cm_', 'gr____e____cm__', 'größe__cm_']],
  ['order_id', ['order_u005fid']],
  ['я', ['_u44f', '_u044f']],
  ['a😀', ['a__', 'a_', 'a_ud83d_ude00']],
  ['_hoodie_note', ['__hoodie_note']],
])('%s is found under each name that it is given', ([name, forms]) => {
  for (const form of forms) expect(matched(['id', name], ['id', form])).toEqual({ [name]: form })
})

test.for([
  ['two columns could claim it', ['a-b', 'a b'], ['a_b']],
  ["it is another column's name", ['a-b', 'a_b'], ['a_b']],
  ['two of its names are there', ['a-b'], ['a_b', 'a__b']],
  ['its own name is there', ['a-b'], ['a-b', 'a_b']],
  ['it is declared', ['a-b'], ['a_b'], { columns: { 'a-b': { target: 'gone' } } }],
  ["it is another column's target", ['a-b', 'c'], ['a_b'], { columns: { c: { target: 'a_b' } } }],
  ['the letter case differs', ['A-b'], ['a_b']],
])('nothing is guessed where %s', ([, sources, targets, options]) => {
  expect(matched(sources, targets, options)).toEqual({})
})

test('declaring one rival, or ignoreCase, settles it', () => {
  const columns = { 'a b': { target: 'c' } }
  expect(matched(['a-b', 'a b'], ['a_b', 'c'], { columns })).toEqual({ 'a-b': 'a_b' })
  expect(matched(['A-b'], ['a_B'], { ignoreCase: true })).toEqual({ 'A-b': 'a_B' })
})

test('a renamed key and value are compared, and the result says so', async () => {
  const check = (price) =>
    replicated(
      pairOf([{ 'row id': 1, 'unit-price': 5 }], [{ row_id: 1, unit_price: price }], { key: ['row id'] }),
    )
  expect(await check(5)).toMatchObject({
    status: 'ok',
    message:
      "1 row, equal in every column. The target has 'row id' as 'row_id', 'unit-price' as 'unit_price'.",
    metrics: { renamed_columns: { 'row id': 'row_id', 'unit-price': 'unit_price' } },
  })
  expect((await check(6)).findings).toMatchObject([{ kind: 'changed', columns: [{ name: 'unit-price' }] }])
})

test('a log with renamed fields is followed and replayed', async () => {
  const row = { 'row id': 1, 'unit-price': 5 }
  const { schema } = await literalTable([row], { key: ['row id'] }).snapshot()
  const events = [{ op: 'insert', row: { row_id: 1, unit_price: 6 }, spellings: {} }]
  const changes = [{ op: 'insert', key: { 'row id': 1 }, after: row }]
  const { tracks, differences } = await tracksOf({ schema, transactions: [{ id: '1', changes }] }, events, {})
  expect(differences(tracks[0].steps[0], tracks[0].entries[0])).toMatchObject([{ name: 'unit-price' }])

  const log = { address: 'log', isMeta: () => false }
  const { snapshot } = await replay({ log, events, options: {}, source: schema, target: schema })
  expect(snapshot.schema.columns.map(({ name }) => name)).toEqual(['row id', 'unit-price'])
})

test.for([replicated, sameRowCount])('a filter that leaves no row is ok, and says so: %#', async (check) => {
  const rows = [{ id: 1 }, { id: 2 }]
  expect(await check(pairOf(rows, rows.slice(1), { where: 'id < 0' }))).toMatchObject({
    status: 'ok',
    message: 'No row was compared. The filter left out every row: 2 rows of the source and 1 of the target.',
    metrics: { source_rows: 0, filtered_source_rows: 2, filtered_target_rows: 1 },
  })
})

test.for([false, true])('filtered rows and ignored columns are named (live: %s)', async (live) => {
  const rows = [1, 2].map((id) => ({ id, note: 'a' }))
  expect(
    await replicated(pairOf(rows, rows, { where: 'id > 1', ignoreColumns: ['note'], live })),
  ).toMatchObject({
    message: expect.stringContaining(
      "The filter left out 1 row of the source and 1 of the target. Not compared: 'note'.",
    ),
    metrics: { ignored_columns: ['note'] },
  })
})
