// Google's client against bqemulator. Nothing here has run against BigQuery itself.
import { afterAll, describe, expect, test, vi } from 'vitest'
import { openBigquery } from '../../src/stores/bigquery/catalog.js'
import { bigquery } from '../../src/vitest/index.js'
import { startBigquery } from '../support/bigquery.js'
import { failureOf } from '../support/failure.js'
import { cliPath, node } from '../support/project.js'
import { compare, testDatabase } from '../unit/compare/tables.js'
import { statusesOf } from '../unit/monitor/demo.js'
import { monitorOf } from '../unit/monitor/runs.js'

// The client has a local endpoint and no need of keys, and must never look for any.
vi.stubEnv('METADATA_SERVER_DETECTION', 'none')
const [emulator, postgres] = await Promise.all([startBigquery(), testDatabase()])
afterAll(emulator.stop)
const raw = openBigquery(emulator.url)

/** `columns` maps each name to its type, or to the rest of its field. */
async function table(tableId, columns, rows) {
  const fields = Object.entries(columns).map(([name, type]) => ({ name, ...(type.type ? type : { type }) }))
  const tableReference = { projectId: 'test-project', datasetId: 'raw', tableId }
  await emulator.post('datasets/raw/tables', { tableReference, schema: { fields } })
  await emulator.query(`INSERT INTO raw.${tableId} (${Object.keys(columns)}) ${rows}`)
  return raw.table(tableId)
}

/** BigQuery's type and value, and Postgres's type, the same value and the nearest other one. */
const matrix = [
  ['INT64', '9007199254740993', 'bigint', '9007199254740993', '9007199254740992'],
  ['FLOAT64', `CAST('0.30000000000000004' AS FLOAT64)`, 'float8', '0.30000000000000004', '0.3'],
  ['FLOAT64', `CAST('NaN' AS FLOAT64)`, 'float8', 'NaN', 'Infinity'],
  [
    'NUMERIC',
    `NUMERIC '12345678901234567890.123456789'`,
    'numeric(29,9)',
    '12345678901234567890.123456789',
    '12345678901234567890.123456788',
  ],
  ['BOOL', 'true', 'boolean', 'true', 'false'],
  ['STRING', `'é😀 '`, 'text', 'é😀 ', 'é😀'],
  ['STRING', 'NULL', 'text', null, ''],
  ['BYTES', `FROM_HEX('00ff')`, 'bytea', '\\x00ff', '\\xff'],
  ['DATE', `DATE '0001-01-01'`, 'date', '0001-01-01', '0001-01-02'],
  ['TIME', `TIME '23:59:59.999999'`, 'time', '23:59:59.999999', '23:59:59.999998'],
  [
    'DATETIME',
    `DATETIME '2024-03-10 02:30:00.000001'`,
    'timestamp',
    '2024-03-10 02:30:00.000001',
    '2024-03-10 02:30:00',
  ],
  [
    'TIMESTAMP',
    `TIMESTAMP '2038-01-19 03:14:07.000001+00'`,
    'timestamptz',
    '2038-01-19 08:44:07.000001+05:30',
    '2038-01-19 03:14:07Z',
  ],
  ['JSON', `JSON '{"b":1,"a":[1.5]}'`, 'jsonb', '{"a":[1.5],"b":1}', '{"a":[1.5],"b":2}'],
  [{ type: 'INT64', mode: 'REPEATED' }, '[1, 2]', 'bigint[]', '{1,2}', '{2,1}'],
  [
    { type: 'STRING', mode: 'REPEATED' },
    `['a', 'b "c"', '', 'null']`,
    'text[]',
    '{a,"b \\"c\\"","","null"}',
    '{a,"b \\"c\\"","",NULL}',
  ],
  [{ type: 'DATE', mode: 'REPEATED' }, `[DATE '2024-01-01']`, 'date[]', '{2024-01-01}', '{}'],
  [
    { type: 'RECORD', fields: [{ name: 'n', type: 'INT64' }] },
    'STRUCT(1 AS n)',
    'jsonb',
    '{"n": 1}',
    '{"n": 2}',
  ],
]

describe('types', async () => {
  const columns = { id: 'INT64', ...Object.fromEntries(matrix.map(([type], at) => [`c${at}`, type])) }
  const values = matrix.map((one) => one[1])
  const copy = await table('types', columns, `VALUES (1, ${values}), (2, ${values})`)
  const row = (id, part) =>
    `(${id}, ${matrix.map((one) => (one[part] === null ? 'NULL' : `$$${one[part]}$$`))})`
  const source = postgres.table(
    `id int primary key, ${matrix.map((one, at) => `c${at} ${one[2]}`)}`,
    `${row(1, 3)}, ${row(2, 4)}`,
  )
  const { findings } = await compare(source, copy)

  test.for(matrix.map(([, value], at) => [value, `c${at}`]))('%s', ([, column]) => {
    const isAbout = ({ name, target }) => name === column && target !== 'STRUCT<n INT64>'
    // A struct cannot hold every JSON value, which is a finding of its own.
    const own = findings.filter(({ columns }) => columns.some(isAbout))
    expect(own.map(({ kind, key }) => [kind, key?.id])).toEqual([['changed', 2]])
  })
})

describe('a shop', async () => {
  await postgres.db.query(`CREATE SCHEMA shop;
    CREATE TABLE shop.good (id bigint PRIMARY KEY, note text, updated_at timestamptz);
    INSERT INTO shop.good SELECT id, 'it''s ' || id, timestamptz '2026-01-01Z' + id * interval '1 hour' FROM generate_series(1, 30) id;
    CREATE TABLE shop.bad (LIKE shop.good INCLUDING ALL); INSERT INTO shop.bad TABLE shop.good;
    ALTER TABLE shop.bad ADD phone text; CREATE TABLE shop.absent (id int)`)
  const columns = { id: 'INT64', note: 'STRING', updated_at: 'TIMESTAMP' }
  const rows = (count, note) =>
    `VALUES ${Array.from({ length: count }, (_, at) => `(${at + 1}, ${note(at + 1)}, TIMESTAMP '${new Date(Date.UTC(2026, 0, 1, at + 1)).toISOString()}')`)}`
  await table(
    'good',
    columns,
    rows(30, (id) => `'it\\'s ${id}'`),
  )
  await table(
    'bad',
    columns,
    rows(27, (id) => (id === 5 ? 'NULL' : `'it\\'s ${id}'`)),
  )
  const source = `${postgres.url}/shop`

  test('scan passes a good copy, and fails each check on a bad one', async () => {
    const { stdout } = await node([
      cliPath,
      'scan',
      '--source',
      source,
      '--target',
      emulator.url,
      '--recheck',
      '0',
      '--json',
    ])
    const checks = ['row_delta', 'freshness', 'null_rate', 'schema_drift', 'sampled_checksum']
    expect(statusesOf(JSON.parse(stdout)), stdout).toEqual({
      'shop.absent table_presence': 'fail',
      ...Object.fromEntries(checks.map((check) => [`shop.good ${check}`, 'ok'])),
      ...Object.fromEntries(checks.map((check) => [`shop.bad ${check}`, 'fail'])),
    })
  })

  test('it can be the source, with a key of any type', async () => {
    const { check } = monitorOf(emulator.url, source)
    for (const key of ['id', 'note', ['updated_at', 'id']]) {
      const { sampled_checksum } = await check('raw.good', 'shop.good', {
        sampled_checksum: { key, sample_size: 10 },
      })
      expect(sampled_checksum).toMatchObject({ status: 'ok', metrics: { sampled: 10 } })
    }
  })

  test('diff and the matchers take it', async () => {
    const { stdout } = await node([cliPath, 'diff', source, emulator.url, '-t', 'good,bad', '--json'])
    expect(JSON.parse(stdout)).toMatchObject([
      { status: 'ok' },
      { status: 'fail', metrics: { missing: 3, changed: 1 } },
    ])

    const bad = bigquery(emulator.url).table('bad')
    await expect(bad).toBeUnique('id')
    expect(await failureOf(expect(bad).toHaveNoNulls('note'))).toContain('NULL in 1 row')
    expect(await failureOf(expect(bad).toHaveAcceptedValues('note', ["it's 1"]))).toContain(
      'another value in 25 rows',
    )
    await expect(raw.table('nowhere').rows()).rejects.toThrow(
      'There is no table at bigquery://test-project/raw.nowhere',
    )
  })
})

test('a table of several pages is read whole', async () => {
  const paged = await table('paged', { id: 'INT64' }, 'SELECT id FROM UNNEST(GENERATE_ARRAY(1, 45000)) AS id')
  const source = postgres.table('id int primary key', 'SELECT generate_series(1, 45001)')
  expect((await compare(source, paged)).metrics).toMatchObject({
    target_rows: 45_000,
    missing: 1,
    duplicate: 0,
  })
})
