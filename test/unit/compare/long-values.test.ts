import { expect, test } from 'vitest'
import { longValue } from '../../../src/compare/long-values.js'
import { monitorOf } from '../monitor/runs.js'
import { compare, differences, testDatabase, typedTable } from './tables.js'

const { table, url } = await testDatabase()
const { check } = monitorOf(url)
const long = (end) => `repeat('x', ${longValue}) || '${end}'`
const abridged = expect.stringMatching(/^(x{1000}|\\x(78){1000})… \(8,388,609 bytes, SHA-256 \w{64}\)$/)

test('a long value is compared to its last byte, and a finding has its start and digest', async () => {
  const rows = (end, bytes) =>
    `SELECT n, v, v::${bytes} FROM (VALUES (1, ${long('a')}), (2, ${long(end)}), (3, 'x')) t(n, v)`
  const source = table('id int primary key, t text, b bytea', rows('a', 'bytea'))
  const { findings } = await compare(source, typedTable('id int, t text, b blob', rows('b', 'blob')))
  const cell = { source: abridged, target: abridged }
  expect(findings).toMatchObject([
    {
      key: { id: 2 },
      columns: [
        { name: 't', ...cell },
        { name: 'b', ...cell },
      ],
    },
  ])
})

test('a long document equals a short one that is spelt otherwise', async () => {
  const spaced = `('[1,' || repeat(' ', ${longValue}) || '2]')::json`
  const source = table('id int primary key, j json', `(1, ${spaced}), (2, ${spaced}), (3, NULL)`)
  const target = table('id int, j json', `(1, '[1,2]'), (2, '[1,3]'), (3, NULL)`)
  expect(await differences(source, target)).toEqual(['changed 2 j'])
})

test.for([
  ['sampled_checksum', 'id int primary key'],
  ['full_diff', 'id int'],
])('%s of (%s) fails on a long value, however often it looks', async ([name, id]) => {
  const [source, target] = ['a', 'b'].map((end) => table(`${id}, v text`, `(1, ${long(end)})`))
  const { [name]: result } = await check(source, target, { [name]: { recheck_seconds: 0.01 } })
  expect(result.status).toBe('fail')
  expect(JSON.stringify(result).length).toBeLessThan(10_000)
})
