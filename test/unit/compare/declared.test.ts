import { createHash } from 'node:crypto'
import { describe, expect, onTestFinished, test } from 'vitest'
import { CdcError } from '../../../src/model/errors.js'
import { exactJson } from '../../../src/model/values.js'
import { createProject } from '../../support/project.js'
import { compare, differences, testCells, testDatabase, typedTable } from './tables.js'

const { db, url, table } = await testDatabase()
const source = await table(
  'id int primary key, name text, price numeric(8,2)',
  `(1, 'a', 1.50), (2, 'b', 20), (3, NULL, NULL)`,
)
const right = `(1, 'a', 1.50), (2, 'b', 20), (3, NULL, NULL)`
const wrong = `(1, 'a', 1.50), (2, 'x', 20), (3, NULL, NULL)`
const columns = 'id int, name text, price decimal(8,2)'

describe('names', () => {
  test('a renamed column, also in the key', async () => {
    const renamed = (rows) => typedTable('pk int, title text, price decimal(8,2)', rows)
    const options = { columns: { id: { target: 'pk' }, name: { target: 'title' } } }
    expect(await differences(source, renamed(right), options)).toEqual([])
    expect(await differences(source, renamed(wrong), options, { keys: [{ id: 2 }] })).toEqual([
      'changed 2 name',
    ])
  })

  test('letter case counts unless it is declared not to', async () => {
    const upper = (rows) => typedTable(columns.toUpperCase(), rows)
    const { findings } = await compare(source, upper(right))
    expect(findings[0].detail).toBe(
      "The target has no column 'id'. It has 'ID': set 'ignoreCase' if that is meant.",
    )
    expect(await differences(source, upper(wrong), { ignoreCase: true })).toEqual(['changed 2 name'])
  })

  test.for([
    ['__DELETED', undefined],
    ['GONE', 'gone'],
    ['GONE', { column: 'gone', value: true }],
  ])('letter case is ignored in the marker %s too', async ([marker, deleted]) => {
    const target = typedTable(`ID int, ${marker} boolean`, '(1, false), (2, false), (3, true), (4, true)')
    const options = { ignoreCase: true, ignoreColumns: ['name', 'price'], deleted }
    expect(await differences(source, target, options)).toEqual(['missing 3'])
  })

  test('an ignored column may differ or be absent, and the others may not', async () => {
    const options = { ignoreColumns: ['name'] }
    expect(await differences(source, typedTable(columns, wrong), options)).toEqual([])
    const narrow = typedTable('id int, price decimal(8,2)', '(1, 1.51), (2, 20), (3, NULL)')
    expect(await differences(source, narrow, options)).toEqual(['changed 1 price'])
  })
})

describe('where', () => {
  test('narrows both sides', async () => {
    const target = typedTable(columns, `(1, 'a', 1.50), (2, 'x', 20), (4, 'd', 1)`)
    expect(await differences(source, target, { where: 'price between 1.5 and 3 -- cheap' })).toEqual([])
    expect(await differences(source, target, { where: 'price > 3' })).toEqual(['changed 2 name'])
  })

  test('reads the target’s column under its other name and encoding', async () => {
    const dated = await table('id int primary key, day date', `(1, '2024-02-29'), (2, '2024-03-01')`)
    const target = typedTable('id int, d int', '(0, 19000), (2, 19783), (3, 19784)')
    const options = { where: `day >= '2024-03-01'`, columns: { day: { target: 'd' } } }
    expect(await differences(dated, target, options)).toEqual(['extra 3'])
  })

  test('on a column that the target lacks, every row there must meet it', async () => {
    const target = typedTable('id int, name text', `(1, 'a'), (2, 'b')`)
    expect(await differences(source, target, { where: 'price > 3', ignoreColumns: ['price'] })).toEqual([
      'extra 1',
    ])
  })

  test('neither rounds a value nor drops a row that it cannot judge', async () => {
    const odd = table('id int primary key, n numeric', `(1, 0.0000001), (2, 'NaN'), (3, 0)`)
    expect(await differences(odd, typedTable('id int, n text'), { where: 'n > 0' })).toEqual([
      'missing 1',
      'missing 2',
    ])
  })
})

test.for([
  ['gone', 'gone timestamp', 'NULL', `'2024-03-01'`],
  [{ column: 'op', value: 'd' }, 'op text', `'u'`, `'d'`],
  [{ column: 'active', value: false }, 'active boolean', 'true', 'false'],
])('the delete marker %o', async ([deleted, marker, live, dead]) => {
  const target = typedTable(`id int, ${marker}`, `(1, ${live}), (2, ${live}), (3, ${dead}), (4, ${dead})`)
  expect(await differences(source, target, { deleted, ignoreColumns: ['name', 'price'] })).toEqual([
    'missing 3',
  ])
})

test('without a delete marker, every row is live', async () => {
  const target = typedTable('id int, __deleted boolean', '(1, false), (2, false), (3, true), (4, true)')
  expect(await differences(source, target, { deleted: false, ignoreColumns: ['name', 'price'] })).toEqual([
    'extra 4',
  ])
})

describe('tolerance and precision', () => {
  const noon = '2024-03-01 12:00:00'
  testCells(table, {
    'a tolerance includes its bound': [
      'numeric',
      '0.30',
      'text',
      `'0.31'`,
      `'0.31000000000000000001'`,
      { tolerance: 0.01 },
    ],
    'a tolerance is exact past 2^53': [
      'bigint',
      '9007199254740992',
      'bigint',
      '9007199254740993',
      '9007199254740994',
      { tolerance: 1 },
    ],
    'a tolerance for floats': ['float8', '0.1', 'float', '0.1', '0.1001', { tolerance: '1e-6' }],
    'a tolerance in seconds': [
      'timestamp',
      noon,
      'timestamp',
      `'${noon}.5'`,
      `'${noon}.500001'`,
      { tolerance: 0.5 },
    ],
    'a tolerance for each item': ['int[]', '{1,5}', 'int[]', '[2, 4]', '[2, 3]', { tolerance: 1 }],
    'NULL is near nothing': ['int', '0', 'int', '1', 'NULL', { tolerance: 1e9 }],
    'NaN is near only NaN': ['float8', 'NaN', 'double', `'NaN'`, '0', { tolerance: 1e9 }],
    'digits cut off': ['numeric(8,4)', '-1.2399', 'decimal(8,2)', '-1.23', '-1.22', { precision: 2 }],
    'digits rounded': ['numeric', '1.235', 'decimal(38,2)', '1.24', '1.25', { precision: 2 }],
    'milliseconds before 1970': [
      'timestamp',
      '1969-12-31 23:59:59.9999',
      'timestamp_ms',
      `'1969-12-31 23:59:59.999'`,
      `'1969-12-31 23:59:59.998'`,
      { precision: 3 },
    ],
  })

  test('one way of rounding must explain the whole column', async () => {
    const exact = table('id int primary key, n numeric', '(1, 1.19), (2, 2.19), (3, 3.19)')
    const target = typedTable('id int, n decimal(8,1)', '(1, 1.2), (2, 2.1), (3, 3.2)')
    expect(await differences(exact, target, { columns: { n: { precision: 1 } } })).toEqual(['changed 2 n'])
  })
})

describe('transform', () => {
  const target = typedTable(
    'id int, name text, price bigint, label text',
    `(1, 'A', 150, '1:a'), (2, 'b', 2001, '2:x'), (3, NULL, NULL, NULL)`,
  )

  test.for([
    ['an expression', 'upper(name)', 'price * 100', `id || ':' || name`],
    [
      'a function',
      ({ name }) => name?.toUpperCase() ?? null,
      async ({ price }) => price && BigInt(price.replace('.', '')),
      ({ id, name }) => name && `${id}:${name}`,
    ],
  ])('%s gives the expected value, also of a new column', async ([, name, price, label]) => {
    const options = {
      columns: { name: { transform: name }, price: { transform: price }, label: { transform: label } },
    }
    const { findings } = await compare(source, target, options)
    expect(findings).toMatchObject([
      {
        key: { id: 2 },
        columns: [{ source: 'B', target: 'b' }, { target: 2001n }, { source: '2:b', target: '2:x' }],
      },
    ])
  })

  test('a key may be transformed', async () => {
    const options = { columns: { id: { transform: `'k' || id` } }, ignoreColumns: ['name', 'price'] }
    const keyed = typedTable('id text', `('k1'), ('k2'), ('3')`)
    expect(await differences(source, keyed, options)).toEqual(['missing k3', 'extra 3'])
  })

  test('a function keeps to its rows across batches', async () => {
    const many = table('id int primary key, n int', 'SELECT i, i FROM generate_series(1, 10050) i')
    const doubled = typedTable(
      'id int, n int',
      'SELECT i, 2 * i + (i = 10020)::int FROM range(1, 10051) r(i)',
    )
    expect(await differences(many, doubled, { columns: { n: { transform: ({ n }) => 2 * n } } })).toEqual([
      'changed 10020 n',
    ])
  })
})

describe('masking', async () => {
  const people = await table(
    'id int primary key, email text',
    `(1, 'ada@example.com'), (2, 'bo@example.com')`,
  )
  const sha = (text) => createHash('sha256').update(text).digest('hex')
  const hashed = { columns: { email: { masked: true, transform: 'sha256(email)' } } }
  const masked = { columns: { email: { masked: true } } }
  const stars = (more, extra) =>
    typedTable(`id int, email text, ${more}`, `(1, '***', NULL), (2, '***', ${extra})`)

  test('with a transform, the masked value is checked, and a clear one is not repeated', async () => {
    const copy = (second) =>
      typedTable('id int, email text', `(1, '${sha('ada@example.com')}'), (2, '${second}')`)
    expect(await differences(people, copy(sha('bo@example.com')), hashed)).toEqual([])
    expect(await differences(people, copy(sha('other')), hashed)).toEqual(['changed 2 email'])
    const { findings } = await compare(people, copy('bo@example.com'), hashed)
    expect(findings.map(({ kind }) => kind)).toEqual(['changed', 'unmasked'])
    expect(exactJson(findings)).not.toContain('bo@example.com')
  })

  test('a mask alone allows any value but the clear ones', async () => {
    expect(await differences(people, stars('note text', `'ada@example.org'`), masked)).toEqual([])
  })

  test.for([
    ['another row’s text', 'note text', `'mailto:ada@example.com?x'`],
    ['a document', 'raw json', `'{"before": {"email": "ada@example.com"}}'`],
    ['a struct', 'before struct(email text)', `{email: 'ada@example.com'}`],
    ['bytes', 'payload blob', `unhex('ff') || encode('ada@example.com')`],
    ['a long text', 'note text', `repeat('x', 1000000) || 'ada@example.com'`],
  ])('a clear value is found in %s', async ([, column, cell]) => {
    expect(await differences(people, stars(column, cell), masked)).toEqual(['unmasked 2'])
  })

  test('a clear value is found in a deleted row, with the column dropped', async () => {
    const target = typedTable(
      'id int, old text, __deleted boolean',
      `(1, '', false), (2, '', false), (9, 'bo@example.com', true)`,
    )
    expect(await differences(people, target, { ...masked, ignoreColumns: ['email'] })).toEqual(['unmasked 9'])
  })

  test('a clear value is found where JSON escapes it', async () => {
    const quoted = table('id int primary key, email text', `(1, '"a d"@example.com'), (2, NULL)`)
    const target = stars('raw text', `to_json({email: '"a d"@example.com'})`)
    expect(await differences(quoted, target, masked)).toEqual(['unmasked 2'])
  })

  test('a short value counts only as a whole cell', async () => {
    const pins = await table('id int primary key, email text', `(1, '2'), (2, '1234')`)
    expect(await differences(pins, stars('note text', `'order 1234'`), masked)).toEqual([])
    expect(await differences(pins, stars('note text', `'1234'`), masked)).toEqual(['unmasked 2'])
  })
})

test.for([
  [{ key: ['nope'] }, "'key' names 'nope', which is not a column. The source has: id, name, price."],
  [{ ignoreColumns: ['Name'] }, "'ignoreColumns' names 'Name'"],
  [{ columns: { nope: { tolerance: 1 } } }, "'columns' names 'nope'"],
  [{ columns: { nope: { transform: '1' } } }, "'columns' names 'nope'"],
  [{ deleted: 'nope' }, "The delete marker 'nope' is not a column"],
  [{ where: 'nope > 1' }, /'where' cannot be evaluated.*nope.*The source has: id, name, price/],
  [{ where: 'true; SELECT 1' }, "'where' is not one DuckDB expression"],
  [{ where: 'true) OR (true' }, "'where' is not one DuckDB expression"],
  [{ where: `name = 'A'`, columns: { name: { transform: 'upper(name)' } } }, 'Filter on another column'],
  [{ columns: { name: { transform: 'upper(nope)' } } }, "The transform of 'name' cannot be evaluated"],
  [{ columns: { name: { transform: (row) => row.nope } } }, "The transform of 'name' returned undefined"],
  [{ columns: { name: { transform: (row) => row.name.length } } }, "The transform of 'name' threw"],
  [{ columns: { name: { tolerance: 1 } } }, "'tolerance' is for numbers and times, and 'name' is text"],
  [{ columns: { price: { tolerance: '1%' } } }, "The tolerance of 'price' is '1%'"],
  [{ columns: { price: { encoding: 'hex' } } }, "The encoding 'hex' is for binary columns"],
  [{ ignoreColumns: ['id'] }, "'id' is in the key"],
  [{ ignoreColumns: ['id', 'name', 'price'] }, 'There are no columns to compare'],
])('%o is an error', async ([options, message]) => {
  const comparing = compare(source, source, options)
  await expect(comparing).rejects.toThrow(message)
  await expect(comparing).rejects.toBeInstanceOf(CdcError)
})

test('flags and a configuration file agree, in any time zone and locale', async () => {
  await db.query(`
    CREATE TABLE events (id int primary key, at timestamptz, local timestamp, span interval, n numeric);
    INSERT INTO events VALUES (1, '2024-03-01 23:30Z', '2024-09-29 02:50', '-1 day', 1.239),
      (2, '2024-03-01 00:30Z', '2024-09-29 02:50', '1 day', 1), (3, '2024-03-02 00:30Z', NULL, NULL, NULL);
    CREATE SCHEMA copy;
    CREATE TABLE copy."HISTORY" ("ID" int, "AT" text, local bigint, span text, amount numeric(9,2));
    INSERT INTO copy."HISTORY" VALUES (1, '2024-03-02T00:30+01:00', 1727578200000000, 'P-1D', 1.24),
      (2, '2024-03-01T00:30Z', 1727578200000001, 'P1D', 1);
    CREATE ROLE abroad LOGIN PASSWORD 'abroad' IN ROLE pg_read_all_data;
    ALTER ROLE abroad SET TimeZone = 'Asia/Kathmandu'; ALTER ROLE abroad SET DateStyle = 'German';
    ALTER ROLE abroad SET IntervalStyle = 'sql_standard'`)
  const address = url.replace(/\/\/.*@/, '//abroad:abroad@')
  const where = `strftime("at", '%Y-%m-%d') = '2024-03-01' and year("at") = 2024`
  const events = {
    target: 'history',
    ignoreCase: true,
    where,
    columns: { n: { target: 'amount', precision: 2 } },
  }
  const project = createProject({ 'declared.yaml': JSON.stringify({ tables: { events } }) })
  onTestFinished(project.remove)
  const diff = async (flags, env) => {
    const { stdout, stderr } = await project.cli(
      ['diff', address, `${address}/copy`, '-t', 'events', '--json', ...flags],
      { env },
    )
    const [{ metrics, findings }] = JSON.parse(stdout || stderr)
    return { metrics, findings }
  }
  const flags = ['--target-table', 'history', '--ignore-case', '--where', where]
  // Chatham skips that local time, and the Thai calendar has other years.
  const [flagged, configured] = await Promise.all([
    diff([...flags, '--column', 'n.target=amount', '--column', 'n.precision=2'], { TZ: 'UTC', LC_ALL: 'C' }),
    diff(['--config', 'declared.yaml'], { TZ: 'Pacific/Chatham', LC_ALL: 'th_TH.UTF-8' }),
  ])
  expect(flagged).toMatchObject({
    metrics: { source_rows: 2 },
    findings: [{ key: { id: 2 }, columns: [{ name: 'local' }] }],
  })
  expect(configured).toEqual(flagged)
})
