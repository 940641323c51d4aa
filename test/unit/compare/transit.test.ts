// How Postgres's rows reach the join: by a binary COPY, in their types, and in parts.
import { expect, test } from 'vitest'
import { queryRows } from '../../../src/clients/duckdb/values.js'
import { withWorkspace } from '../../../src/clients/duckdb/workspace.js'
import { rowBatcher } from '../../../src/stores/postgres/copy-out.js'
import { withSnapshot } from '../../../src/stores/store.js'
import { compare, testDatabase } from './tables.js'

const { table } = await testDatabase()

test('rows are told from other messages wherever the stream is cut', () => {
  const message = (kind, text) =>
    Buffer.from(`${kind}\0\0\0${String.fromCharCode(text.length + 4)}${text}`, 'latin1')
  const row = (text) => `\0\x01\0\0\0${String.fromCharCode(text.length)}${text}`
  const texts = ['d', '', 'longer than the batch is at first']
  const [start, notice, done] = [message('H', 'binary'), message('N', 'd'), message('c', '')]
  const stream = Buffer.concat([
    start,
    message('d', `PGCOPY\n\xff\r\n${'\0'.repeat(9)}${row(texts[0])}`),
    notice,
    ...texts.slice(1).map((text) => message('d', row(text))),
    message('d', '\xff\xff'),
    done,
  ])
  for (let size = 1; size <= stream.length; size++) {
    const [rows, others] = [[], []]
    const onRows = ({ bytes, starts }) =>
      rows.push(...starts.map((at) => bytes.toString('utf8', at + 4, at + 4 + bytes.readInt32BE(at))))
    const { push, flush, rest } = rowBatcher(16, onRows, (bytes) => others.push(bytes))
    for (let at = 0; at < stream.length; at += size) push(stream.subarray(at, at + size))
    push(notice.subarray(0, 3))
    flush()
    expect([rows, others, rest()]).toEqual([texts, [start, notice, done], notice.subarray(0, 3)])
  }
})

/** Every column, asked for in its type. */
async function scanTyped(source) {
  return withSnapshot(await source, (snapshot) =>
    withWorkspace(async (workspace) => {
      const columns = snapshot.schema.columns.map(({ name }) => name)
      const relation = await snapshot.scan(workspace, { columns, typed: columns })
      const rows = []
      for await (const row of queryRows(workspace, `FROM ${relation} ORDER BY id`)) rows.push(row)
      return { rows, typed: workspace.scanned.get(relation).typed }
    }),
  )
}

test('numbers and times arrive in their types, to their ends', async () => {
  const source = await table(
    'id smallint primary key, a bigint, b oid, c real, d float8, e bool, f date, g timestamp, h timestamptz',
    `(-32768, -9223372036854775808, 0, '-0', 'NaN', false, '0001-01-01', '0001-01-01', '-infinity'),
     (0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
     (1, 1, 1, 0.1, 1e-300, true, '-infinity', 'infinity', '1999-12-31 23:59:59.999999'),
     (32767, 9223372036854775807, 4294967295, 'Infinity', -0.3, true, 'infinity', '9999-12-31 23:59:59.999999', 'epoch')`,
  )
  expect(await scanTyped(source)).toEqual({ rows: await source.rows(), typed: ['id', ...'abcdefgh'] })
})

test('a column with a year outside 1 to 9999 arrives as text', async () => {
  const source = table(
    'id int, early date, late timestamp, usual date',
    `(1, '0001-12-31 BC', '294276-12-31 23:59:59.999999', '9999-12-31')`,
  )
  expect(await scanTyped(source)).toEqual({
    rows: [{ id: 1, early: '0001-12-31 BC', late: '294276-12-31 23:59:59.999999', usual: '9999-12-31' }],
    typed: ['id', 'usual'],
  })
})

test('rows keep their values and NULLs across row groups', async () => {
  const source = await table(
    'id int primary key, v text',
    `SELECT n, CASE WHEN n % 3 > 0 THEN repeat('é', CASE WHEN n % 9000 = 1 THEN 6 * n ELSE n % 4 END) END
     FROM generate_series(1, 140000) n`,
  )
  const textOf = (n) => (n % 3 > 0 ? 'é'.repeat(n % 9000 === 1 ? 6 * n : n % 4) : null)
  const { rows } = await scanTyped(source)
  expect(rows).toHaveLength(140_000)
  expect(rows.filter(({ id, v }, at) => id !== at + 1 || v !== textOf(id))).toEqual([])
})

/** The table, with a server that takes it for millions of rows. `asked` gets the parts of each scan. */
const seemingLarge = (small, asked) => ({
  ...small,
  async snapshot() {
    const snapshot = await small.snapshot()
    const scan = (workspace, request) => {
      asked.push(request.parts?.count)
      return snapshot.scan(workspace, request)
    }
    return { ...snapshot, scan, server: { ...snapshot.server, estimatedRows: 5_000_000 } }
  },
})

test.for([
  ['integers of two widths', 'int', 'bigint', 'n - 100', 3],
  ['texts', 'text', 'varchar(40)', 'md5(n::text)', 3],
  ['a text with padding', 'char(40)', 'text', 'md5(n::text)', undefined],
  ['decimals of two scales', 'numeric(6,1)', 'numeric(8,3)', 'n', undefined],
])('with %s for a key, a join in parts finds what a whole one does', async ([, ours, theirs, key, parts]) => {
  const rows = (first, last, value) => `SELECT ${key}, ${value}, n FROM generate_series(${first}, ${last}) n`
  const source = await table(`id ${ours} primary key, v int, w int`, rows(1, 200, 'n'))
  const changed = rows(8, 205, 'nullif(n, n / 5 * 5)')
  for (const copied of [changed, `${changed} UNION ALL ${rows(50, 51, 'n')}`]) {
    const target = await table(`id ${theirs}, v int, w int`, copied)
    const asked = []
    const inParts = await compare(seemingLarge(source, asked), target, { engine: 'join' })
    expect(asked).toEqual([parts])
    expect(inParts).toEqual(await compare(source, target))
    expect(inParts.metrics).toMatchObject({ missing: 7, extra: 5, duplicate: copied === changed ? 0 : 2 })
  }
})
