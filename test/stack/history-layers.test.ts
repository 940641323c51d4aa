import { airbyteLog, expect, kafkaLog, test } from 'vitest-cdc'
import { recordsOf } from '../support/topics.js'

// The run of Airbyte's tutorial on change data capture. Debezium's events are real, and Airbyte's three
// layers are built from them in SQL. They are unlogged, so that the pipeline does not carry them too.
const createSql = `
  CREATE SCHEMA airbyte;
  CREATE TABLE airbyte.cdc_tut (id int primary key, name varchar(200));
  CREATE UNLOGGED TABLE airbyte.raw (
    _airbyte_ab_id uuid DEFAULT gen_random_uuid(), _airbyte_data jsonb, _airbyte_emitted_at timestamptz DEFAULT now())`

const extractSql = `
  INSERT INTO airbyte.raw (_airbyte_data)
  SELECT coalesce(nullif(event->'after', 'null'), event->'before') || jsonb_build_object(
    '_ab_cdc_lsn', event->'source'->'lsn', '_ab_cdc_updated_at', at,
    '_ab_cdc_deleted_at', CASE WHEN event->>'op' = 'd' THEN at END)
  FROM unnest($1::jsonb[]) AS message, jsonb_extract_path(message, 'payload') AS event,
    to_timestamp((event->'source'->>'ts_us')::numeric / 1e6) AS at`

const normalizeSql = `
  DROP TABLE IF EXISTS airbyte.scd, airbyte.final;
  CREATE UNLOGGED TABLE airbyte.scd AS
    WITH changes AS (
      SELECT DISTINCT typed.* FROM airbyte.raw, jsonb_to_record(_airbyte_data) AS typed(
        id int, name text, _ab_cdc_lsn bigint, _ab_cdc_updated_at timestamptz, _ab_cdc_deleted_at timestamptz))
    SELECT *, _ab_cdc_updated_at AS _airbyte_start_at, lead(_ab_cdc_updated_at) OVER key AS _airbyte_end_at,
      (lead(id) OVER key IS NULL AND _ab_cdc_deleted_at IS NULL)::int AS _airbyte_active_row
    FROM changes WINDOW key AS (PARTITION BY id ORDER BY _ab_cdc_updated_at, _ab_cdc_lsn);
  CREATE UNLOGGED TABLE airbyte.final AS SELECT id, name, _ab_cdc_lsn FROM airbyte.scd WHERE _airbyte_active_row = 1`

/** What is done before each sync. */
const syncs = [
  [`INSERT INTO airbyte.cdc_tut VALUES (1, 'A1'), (2, 'A2')`],
  [`INSERT INTO airbyte.cdc_tut VALUES (3, 'A3'), (4, 'A4')`],
  ['B1', 'C1'].map((name) => `UPDATE airbyte.cdc_tut SET name = '${name}' WHERE id = 1`),
  ['DELETE FROM airbyte.cdc_tut WHERE id = 4'],
]

const sizes = []
let changes: unknown

test.beforeAll(async ({ db, pipeline }) => {
  await db.query(createSql)
  const source = db.table('airbyte.cdc_tut')
  async function sync() {
    // This waits for Kafka, and not for the lake.
    await expect(kafkaLog(source)).toReplayTo(source)
    const records = await recordsOf(pipeline.endpoints.kafka, 'cdc.airbyte.cdc_tut')
    await db.query(extractSql, [records.slice(sizes.at(-1)?.raw).map(({ value }) => value.toString())])
    await db.query(normalizeSql)
    const [raw, final] = await Promise.all(['raw', 'final'].map((name) => db.table(`airbyte.${name}`).rows()))
    sizes.push({ raw: raw.length, final: final.length })
  }
  async function run() {
    for (const statements of syncs) {
      for (const sql of statements) await db.query(sql)
      await sync()
    }
  }
  changes = await db.capture(run, { tables: ['airbyte.cdc_tut'] })
})

test('the layers have the sizes that the tutorial shows', () => {
  expect(sizes).toEqual([
    { raw: 2, final: 2 },
    { raw: 4, final: 4 },
    { raw: 6, final: 4 },
    { raw: 7, final: 3 },
  ])
})

let copies = 0

/** Breaks a copy of one layer, and gives the message of each matcher that fails then. */
async function failures(db, broken, sql) {
  const copy = `airbyte.copy_${++copies}`
  await db.query(`CREATE UNLOGGED TABLE ${copy} AS TABLE airbyte.${broken}; ${sql.replaceAll('LAYER', copy)}`)
  const [raw, scd, final] = ['raw', 'scd', 'final'].map((name) =>
    db.table(name === broken ? copy : `airbyte.${name}`),
  )
  const assertions = {
    logged: (now) => expect(changes).toBeLoggedIn(airbyteLog(raw), now),
    versioned: (now) => expect(changes).toBeVersionedIn(scd, now),
    replayed: (now) => expect(airbyteLog(raw)).toReplayTo(final, { key: ['id'], ...now }),
  }
  const reading = { raw: ['logged', 'replayed'], scd: ['versioned'], final: ['replayed'] }
  const messages = {}
  for (const name of reading[broken]) {
    await assertions[name]({ timeout: 1 }).catch(({ message }) =>
      Object.assign(messages, { [name]: message }),
    )
  }
  return messages
}

const named = (name) => `_airbyte_data->>'name' = '${name}'`
const swapped = `jsonb_set(_airbyte_data, '{name}', CASE WHEN ${named('B1')} THEN '"C1"' ELSE '"B1"' END::jsonb)`

test.for([
  ['raw', 'as it is', '', {}],
  ['scd', 'as it is', '', {}],
  [
    'raw',
    'with the first load twice',
    `INSERT INTO LAYER SELECT * FROM LAYER WHERE ${named('A1')} OR ${named('A2')}`,
    {},
  ],
  [
    'raw',
    'without the state in between',
    `DELETE FROM LAYER WHERE ${named('B1')}`,
    { logged: /id=1 {2}Change 2 of 3/ },
  ],
  [
    'raw',
    'without the delete',
    `DELETE FROM LAYER WHERE _airbyte_data->>'_ab_cdc_deleted_at' IS NOT NULL`,
    { logged: /id=4 {2}Change 2 of 2 to this key, a delete/, replayed: /missing from the target\n +id=4/ },
  ],
  [
    'raw',
    'with the updates swapped',
    `UPDATE LAYER SET _airbyte_data = ${swapped} WHERE ${named('B1')} OR ${named('C1')}`,
    { logged: /id=1 /, replayed: /id=1 {2}name {2}source 'B1' {2}target 'C1'/ },
  ],
  ['scd', 'without a version', `DELETE FROM LAYER WHERE name = 'A1'`, { versioned: /id=1 {2}Change 1 of 3/ }],
  ['scd', 'with a gap', `DELETE FROM LAYER WHERE name = 'B1'`, { versioned: /id=1 {2}There is a gap/ }],
  [
    'scd',
    'with an overlap',
    `UPDATE LAYER SET _airbyte_end_at = _airbyte_end_at + '1 microsecond' WHERE name = 'A1'`,
    { versioned: /id=1 {2}Version 1 of 3 overlaps/ },
  ],
  [
    'scd',
    'with two active rows',
    `UPDATE LAYER SET _airbyte_active_row = 1 WHERE name = 'B1'`,
    { versioned: /id=1 .* flagged active/ },
  ],
  [
    'scd',
    'with an active row for the deleted key',
    'UPDATE LAYER SET _airbyte_active_row = 1 WHERE _ab_cdc_deleted_at IS NOT NULL',
    { versioned: /id=4 .* flagged active, but it records a delete/ },
  ],
  [
    'final',
    'with a stale row',
    `UPDATE LAYER SET name = 'B1' WHERE id = 1`,
    { replayed: /source 'C1' {2}target 'B1'/ },
  ],
  [
    'final',
    'with the deleted row',
    `INSERT INTO LAYER VALUES (4, 'A4')`,
    { replayed: /only in the target\n +id=4/ },
  ],
  ['final', 'with a row twice', `INSERT INTO LAYER VALUES (2, 'A2')`, { replayed: /more than once\n +id=2/ }],
])('%s, %s', async ([layer, , sql, patterns], { db }) => {
  const expected = Object.entries(patterns).map(([name, pattern]) => [name, expect.stringMatching(pattern)])
  expect(await failures(db, layer, sql)).toEqual(Object.fromEntries(expected))
})
