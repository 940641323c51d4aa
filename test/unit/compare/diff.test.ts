import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { literalTable } from '../../../src/stores/literal/literal-table.js'
import { hasPublicTables, unzipTable } from '../hudi/public-tables.js'
import { tableAt, testFolder } from '../lake/folders.js'
import { compare, differences, testDatabase, typedTable } from './tables.js'

const { db, table } = await testDatabase()

describe('rows', async () => {
  const source = await table('id int primary key, v text', `(1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')`)
  const broken = `(1, 'a'), (3, 'x'), (4, 'd'), (4, 'd'), (5, 'e')`

  test.for([
    ['Postgres', table],
    ['a lake', typedTable],
  ])('each kind of difference is found in %s', async ([, make]) => {
    const { equal, metrics, findings } = await compare(source, make('id bigint, v text', broken))
    expect(equal).toBe(false)
    expect(metrics).toEqual({
      source_rows: 4,
      target_rows: 5,
      missing: 1,
      extra: 1,
      changed: 1,
      duplicate: 1,
    })
    expect(findings).toMatchObject([
      { kind: 'missing', key: { id: 2 } },
      { kind: 'extra', key: { id: 5n } },
      { kind: 'changed', key: { id: 3 }, columns: [{ name: 'v', source: 'c', target: 'x' }] },
      { kind: 'duplicate', key: { id: 4 }, count: { source: 1, target: 2 } },
    ])
  })

  test('order and further columns in the target do not matter', async () => {
    const target = typedTable(
      'v text, op text, id int',
      `('d', 'u', 4), ('c', 'c', 3), ('b', 'r', 2), ('a', 'r', 1)`,
    )
    expect(await compare(source, target)).toMatchObject({
      equal: true,
      metrics: { source_rows: 4, target_rows: 4 },
    })
  })

  test.for([
    ['keys', ['missing 2', 'extra 5', 'duplicate 4']],
    ['count', ['row_count']],
    ['schema', []],
  ])('the aspect %s looks no further', async ([aspect, expected]) => {
    expect(await differences(source, typedTable('id int, v text', broken), {}, { aspect })).toEqual(expected)
  })

  test('only the keys asked for are compared', async () => {
    const target = typedTable('id int, v text', broken)
    const only = (...ids) => differences(source, target, {}, { keys: ids.map((id) => ({ id })) })
    expect(await only(1, 9)).toEqual([])
    expect(await only(1, 3, 5)).toEqual(['extra 5', 'changed 3 v'])
  })

  test('counts are exact, and the findings are the first keys of each kind', async () => {
    const many = table('id int primary key, v int', 'SELECT i, i FROM generate_series(1, 9000) i')
    const target = typedTable('id int, v int', 'SELECT i, i + i % 2 FROM range(3001, 10001) r(i)')
    const { metrics, findings } = await compare(many, target)
    expect(metrics).toMatchObject({ missing: 3000, extra: 1000, changed: 3000, duplicate: 0 })
    expect(findings).toHaveLength(60)
    expect([0, 19, 20, 40].map((at) => findings[at].key.id)).toEqual([1, 20, 9001, 3001])
  })

  test('an absent column fails, and the others are still compared', async () => {
    const target = typedTable('id int', '(1), (2), (3)')
    expect(await differences(source, target)).toEqual(['missing_column v', 'missing 4'])
  })

  test('with no column in common, equal counts do not pass', async () => {
    const target = typedTable('x int', '(1), (2), (3), (4)')
    expect(await differences(source, target)).toEqual(['missing_column id', 'missing_column v'])
    expect(await differences(source, target, {}, { aspect: 'keys' })).toEqual(['missing_column id'])
  })

  test('an absent target is a finding, and an absent source an error', async () => {
    expect(await compare(source, db.table('nowhere'))).toMatchObject({
      equal: false,
      metrics: { source_rows: 4, missing: 4 },
      findings: [{ kind: 'missing_table' }],
    })
    await expect(compare(db.table('nowhere'), source)).rejects.toThrow('There is no table public.nowhere')
  })

  test('odd column names are only names', async () => {
    const columns = `"a""; --" int primary key, "k0" text, "kind" text, "rowid" int, "É" text, "V" text, "v" text`
    const odd = table(columns, `(1, 'a', 'b', 7, 'c', 'd', 'e')`)
    expect(await differences(odd, table(columns, `(1, 'a', 'b', 7, 'c', 'd', 'd')`))).toEqual(['changed 1 v'])
  })
})

describe('keys', () => {
  test('a composite key is not its parts run together', async () => {
    const source = table('a text, b text, v int, primary key (b, a)', `('ab', 'c', 1), ('x', '', 2)`)
    const target = typedTable('a text, b text, v int', `('a', 'bc', 1), ('x', '', 3)`)
    expect(await differences(source, target)).toEqual(['missing c ab', 'extra bc a', 'changed  x v'])
  })

  test('a key of other types is matched by value', async () => {
    const source = table(
      'u uuid, n numeric, at timestamp, b bytea, primary key (u, n, at, b)',
      `('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 1.50, '2024-03-01 00:00:00.000001', '\\x00ff')`,
    )
    const copy = (micros) =>
      typedTable(
        'u text, n text, "at" bigint, b blob',
        `('A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11', '1.5', ${micros}, unhex('00ff'))`,
      )
    const keys = await (await source).rows()
    expect(await compare(source, copy('1709251200000001'), {}, { keys })).toMatchObject({
      equal: true,
      metrics: { source_rows: 1, target_rows: 1 },
    })
    expect((await compare(source, copy('1709251200000002'))).metrics).toMatchObject({ missing: 1, extra: 1 })
  })

  test('without a key, rows are counted as multisets', async () => {
    const source = await table('v text, n int', `('a', 1), ('a', 1), ('a', 1), (NULL, NULL), ('b', 2)`)
    expect(await differences(source, source)).toEqual([])
    const target = typedTable('v text, n int', `('a', 1), (NULL, NULL), (NULL, NULL), ('b', 2), ('b', 2)`)
    const { metrics, findings } = await compare(source, target)
    expect(metrics).toMatchObject({ missing: 2, extra: 2, changed: 0, duplicate: 0 })
    expect(findings[0]).toMatchObject({ key: { v: 'a', n: 1 }, count: { source: 3, target: 1 } })
  })
})

describe('delete markers', async () => {
  const source = await table('id int primary key', '(1), (2)')

  test.for([
    ['__deleted text', `'false'`, `'true'`],
    ['_hoodie_is_deleted boolean', 'false', 'true'],
    ['_ab_cdc_deleted_at timestamp', 'NULL', `'2024-03-01'`],
  ])('%s', async ([marker, live, dead]) => {
    const target = (rows) => typedTable(`id int, ${marker}`, `(1, NULL), (1, ${dead}), (3, ${dead}), ${rows}`)
    expect(await differences(source, target(`(2, ${live})`))).toEqual([])
    expect(await differences(source, target(`(2, ${dead})`))).toEqual(['missing 2'])
  })

  test('a marked copy can be the source', async () => {
    const copy = typedTable('id int, __deleted text', `(1, 'false'), (2, 'false'), (3, 'true')`)
    expect(await differences(copy, source, { key: ['id'] })).toEqual([])
  })
})

describe('literal rows', async () => {
  const stored = await table(
    'id bigint primary key, price numeric(8,2), at timestamptz, tags text[], doc jsonb, ok boolean, raw bytea',
    `(1, 19.90, '2024-03-01 12:00Z', '{a,"b c"}', '{"a": [1]}', true, '\\x01'), (2, NULL, NULL, NULL, NULL, NULL, NULL)`,
  )
  const first = {
    id: 1,
    price: 19.9,
    at: new Date('2024-03-01T12:00Z'),
    tags: ['a', 'b c'],
    doc: { a: [1] },
    ok: true,
    raw: new Uint8Array([1]),
  }

  test('stand on either side, and take the other side’s types and key', async () => {
    const right = literalTable([first, { id: 2 }])
    const wrong = literalTable([
      { ...first, price: '19.91', tags: ['b c', 'a'] },
      { id: 2, ok: false },
    ])
    const expected = ['changed 1 price tags', 'changed 2 ok']
    expect(await differences(stored, right)).toEqual([])
    expect(await differences(right, stored)).toEqual([])
    expect(await differences(stored, wrong)).toEqual(expected)
    expect(await differences(wrong, stored)).toEqual(expected)
  })

  test('a table equals its own rows', async () => {
    expect(await differences(stored, literalTable(await stored.rows()))).toEqual([])
  })

  test('no rows equal only an empty table', async () => {
    expect(await differences(stored, literalTable([]))).toEqual(['missing 1', 'missing 2'])
    expect(await differences(literalTable([]), stored)).toEqual(['extra 1', 'extra 2'])
    expect(await differences(table('id int'), literalTable([]))).toEqual([])
    expect(await differences(literalTable([]), literalTable([]))).toEqual([])
  })

  test.for([
    [{ id: 1 }, 'takes an array of objects'],
    [[{}], 'These rows have no fields'],
    [[{ at: new Date('never') }], "'at' in row 1 is an invalid Date"],
    [[{}, { tags: new Set() }], "'tags' in row 2 is a Set"],
  ])('%o is refused', ([rows, message]) => {
    expect(() => literalTable(rows)).toThrow(message)
  })
})

test.skipIf(!hasPublicTables)('a public Hudi table equals its rows, and no others', async () => {
  const hudi = tableAt(unzipTable('cow_v6_nonpartitioned', testFolder()))
  const [first, ...rest] = await hudi.rows()
  expect(await differences(hudi, hudi)).toEqual([])
  expect(await differences(literalTable([first, ...rest]), hudi)).toEqual([])
  expect(await differences(hudi, literalTable([{ ...first, name: 'other' }, ...rest]))).toEqual([
    `changed ${first.id} name`,
  ])
})

test('the counts are those of a naive model', async () => {
  const row = fc.record({
    a: fc.constantFrom(1, 2, 3, null),
    b: fc.constantFrom('', 'NULL', null),
    v: fc.constantFrom('x', 'X', null),
  })
  const rows = fc.array(row, { minLength: 1, maxLength: 12, size: 'max' })
  const literal = (value) => (value === null ? 'NULL' : `'${value}'`)
  const values = (list) => list.map(({ a, b, v }) => `(${[a, b, v].map(literal)})`).join()

  function model(source, target, key) {
    const identity = (one) => JSON.stringify((key ?? ['a', 'b', 'v']).map((name) => one[name]))
    const counts = { missing: 0, extra: 0, changed: 0, duplicate: 0 }
    for (const id of new Set([...source, ...target].map(identity))) {
      const [ours, theirs] = [source, target].map((side) => side.filter((one) => identity(one) === id))
      counts.missing += key ? Number(theirs.length === 0) : Math.max(ours.length - theirs.length, 0)
      counts.extra += key ? Number(ours.length === 0) : Math.max(theirs.length - ours.length, 0)
      if (key && Math.max(ours.length, theirs.length) > 1) counts.duplicate++
      else if (ours[0] && theirs[0] && ours[0].v !== theirs[0].v) counts.changed++
    }
    return { source_rows: source.length, target_rows: target.length, ...counts }
  }

  await fc.assert(
    fc.asyncProperty(rows, rows, fc.constantFrom(['a', 'b'], undefined), async (source, target, key) => {
      const columns = 'a int, b text, v text'
      const { metrics } = await compare(table(columns, values(source)), table(columns, values(target)), {
        key,
      })
      expect(metrics).toEqual(model(source, target, key))
    }),
    { seed: 20240301, numRuns: 25 },
  )
})
