// `canonical` defines equality. The join says it again in DuckDB's SQL, and the checksums in two row hashes.
// This holds them to it: for each column type, in each form that a target may store it, on pairs of close values.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { columnTypeOf } from '../../../src/clients/duckdb/types.js'
import { withWorkspace } from '../../../src/clients/duckdb/workspace.js'
import { canonicalSql, comparableSql, notDistinct, sameSql } from '../../../src/compare/canonical-sql.js'
import { covered } from '../../../src/compare/checksums/hash-forms.js'
import { createEngine } from '../../../src/compare/engine.js'
import { storedValue } from '../../../src/compare/fields.js'
import { fieldPair } from '../../../src/compare/pairs.js'
import { quoteText } from '../../../src/model/sql.js'
import { exactJson } from '../../../src/model/values.js'
import { rowHashSql } from '../../../src/stores/duckdb/row-hash.js'
import { hashSteps } from '../../../src/stores/hash-chain.js'
import { outputSql } from '../../../src/stores/postgres/copy-fields.js'
import { hashSql } from '../../../src/stores/postgres/row-hash.js'
import { withSnapshot } from '../../../src/stores/store.js'
import { areEqual, canonical } from '../../../src/values/canonical.js'
import { testDatabase } from './tables.js'
import { collections, customTypes, numbers, texts, times } from './type-matrix.js'

const { db, table } = await testDatabase()
await db.query(customTypes)
const seed = 20_240_229n

// Few characters to choose from, so that values which differ by one of them are common.
const like = (pattern) => fc.stringMatching(RegExp(`^${pattern}$`))
const day = '(0999|1000|1899|1969|1970|2100|9999)-(01|12)-(01|31)'
const clock = String.raw`(00|23):(00|59):(00|59)(\.[019]{1,6})?`
const randomValues = [
  [/^(smallint|integer|bigint)$/, like('-?[019]{1,4}')],
  [/^(numeric(\((8|38|50).*\))?|money|real|double precision)$/, like(String.raw`-?[019]{1,3}\.[015]{1,3}`)],
  [/^(text|varchar\(5\)|char\(5\))$/, like('[aAé 0]{0,3}')],
  [/^bytea$/, like(String.raw`\\x(00|0a|ff){0,3}`)],
  [/^uuid$/, like('[0a]a{30}[0a]')],
  [/^jsonb?$/, like(String.raw`\{"[ab]": ?[01](\.0)?,"[ab]":[01]\}`)],
  [/^date$/, like(day)],
  [/^time(tz)?\(\d\)$/, like(`${clock}(Z|-01)`)],
  [/^timestamp(tz)?\(\d\)$/, like(`${day} ${clock}(Z|-01)`)],
  [/^text\[\]$/, like(String.raw`\{"[a, {]{0,2}"(,NULL|,"null")?\}`)],
]

function valuesOf(type, edges) {
  const [, random] = randomValues.find(([pattern]) => pattern.test(type)) ?? []
  return [...edges, null, ...(random ? fc.sample(random, { seed: Number(seed), numRuns: 24 }).sort() : [])]
}

// DuckDB's SQL for a lake's copy of the text `v`. One that loses something is as good a case as one that does not.
const as = (...types) => types.map((type) => `TRY_CAST(v AS ${type})`)
const numberCopies = [...as('BIGINT', 'DECIMAL(8, 2)', 'DECIMAL(38, 10)'), `v || 'e0'`, `'0' || v`]
const copies = {
  boolean: [...as('BOOLEAN'), 'TRY_CAST(v AS BOOLEAN)::INTEGER'],
  integer: [...numberCopies, ...as('INTEGER', 'UBIGINT', 'HUGEINT')],
  decimal: [...numberCopies, ...as('DECIMAL(5, 5)', 'DOUBLE'), `v || '0'`],
  money: [`TRY_CAST(translate(v, '$,', '') AS DECIMAL(19, 2))`, `translate(v, '$,', '')`],
  float: as('FLOAT', 'DOUBLE'),
  text: ['rtrim(v)', `v || ' '`, 'lower(v)'],
  binary: ['unhex(v[3:])', 'upper(v)'],
  uuid: [...as('UUID'), 'upper(v)', `unhex(replace(v, '-', ''))`],
  json: [`replace(v, ' ', '')`],
  date: [...as('DATE', 'TIMESTAMP'), `try(v::DATE - DATE '1970-01-01')`],
  time: [...as('TIME', 'TIMETZ'), 'try(epoch_us(v::TIME))', 'try(epoch_ms(v::TIME))', `v || 'Z'`],
  timestamp: [
    ...as('TIMESTAMP', 'TIMESTAMPTZ', 'TIMESTAMP_MS'),
    ...['epoch_us', 'epoch_ms'].map((count) => `try(${count}(v::TIMESTAMP))`),
    `replace(replace(v, ' ', 'T'), '+00', 'Z')`,
    `replace(v, '+00', '+01')`,
  ],
  interval: [`replace(v, 'P', 'P0Y')`],
  array: ['VARCHAR', 'BIGINT'].map((type) => `TRY_CAST('[' || v[2:-2] || ']' AS ${type}[])`),
}
const declarations = (kind) =>
  ['decimal', 'float', 'timestamp'].includes(kind) ? [{}, { tolerance: '0.01' }, { precision: 1 }] : [{}]

/** The values in Postgres, and in DuckDB as its text. `hashes` asks Postgres for each one's hash in a form. */
async function sourceOf(engine, type, values) {
  const literal = (text) => (text === null ? 'NULL' : quoteText(text))
  const made = await table(`id int, v ${type}`, values.map((text, id) => `(${id}, ${literal(text)})`).join())
  const schema = await withSnapshot(made, async (snapshot) => snapshot.schema)
  const column = schema.columns[1]
  const select = async (sql) =>
    (await db.query(`SELECT ${sql} AS v FROM ${made.name} ORDER BY id`)).map(({ v }) => v)
  const rows = (await select(outputSql(column))).map((text, id) => `(${id}, ${literal(text)}::VARCHAR)`)
  return {
    column,
    relation: await engine.materialize(`FROM (VALUES ${rows}) t(id, v)`),
    hashes: (form) => select(hashSql(schema, hashSteps([{ column: 'v', form }]), seed)),
  }
}

/** Each copy's rulings on a value and its neighbours. Without a `copy`, the target is Postgres too. */
async function rulings(engine, source, copy, options) {
  const lake = await engine.materialize(`SELECT id, ${copy ?? 'v'} AS w FROM ${source.relation}`)
  const lakeType = columnTypeOf((await engine.workspace.connection.run(`FROM ${lake} LIMIT 0`)).columnType(1))
  const target = { name: 'w', type: copy ? lakeType : source.column.type }
  const postgres = { representation: 'postgres-text', server: {} }
  const snapshots = { source: postgres, target: copy ? { representation: 'typed' } : postgres }
  const column = { name: 'v', source: source.column, target, options }
  const pair = fieldPair(snapshots, column, {
    source: { sql: 'v', storedAs: source.column.type, postgresText: true },
    target: { sql: 'w', storedAs: target.type, postgresText: !copy },
  })
  const hashed = {}
  for (const role of ['value', 'key']) {
    const form = covered(engine, snapshots, column, role === 'key')
    if (!form) continue
    const ours = await source.hashes(form.form)
    const sql = copy && rowHashSql(engine.workspace, { seed }, hashSteps([form]))
    const theirs = sql
      ? (await engine.all(`SELECT ${sql} AS h FROM ${lake} ORDER BY id`)).map(({ h }) => h)
      : ours
    hashed[role] = ({ a, b }) => ours[a] === theirs[b]
  }
  const rows = await engine.all(`
    SELECT s.id AS a, t.id AS b, v, w, ${sameSql(engine, pair)} AS same,
      ${notDistinct(comparableSql(engine, pair))} AS paired,
      ${canonicalSql(engine, pair.source)} AS v_text, ${canonicalSql(engine, pair.target)} AS w_text
    FROM ${source.relation} s JOIN ${lake} t ON abs(s.id - t.id) <= 1`)

  return rows.map((row) => {
    const [v, w] = [storedValue(row.v, pair.source), storedValue(row.w, pair.target)]
    const [ours, theirs] = [canonical(v, pair.source.rules), canonical(w, pair.target.rules)]
    const equal = areEqual(v, w, [pair.source.rules, pair.target.rules], pair.tolerance)
    // A 32-bit float reaches JavaScript as its shortest digits, so `canonical` takes the float 0.3 for the double
    // 0.3. The join sees that digits were lost. Here alone it may be the stricter of the two.
    const lostDigits =
      source.column.type.bits === 64 && target.type.kind === 'float' && target.type.bits === 32
    // Postgres hashes a date outside the years 1 to 9999 as no lake does, so all its rows go to the join.
    const isFarDate = copy && source.column.type.kind === 'date' && !/^\d{4}-\d\d-\d\d$/.test(row.v)
    const agrees = {
      'the join on a value': row.same === equal || (lostDigits && !row.same),
      'the join on a key': row.paired === (ours === theirs) || (lostDigits && !row.paired),
      "the source's canonical text": row.v_text === ours,
      "the target's canonical text": row.w_text === theirs,
      // Equal values may hash differently, as the join then judges them. Equal keys may not.
      "a value's hash": equal || !hashed.value?.(row),
      "a key's hash": !hashed.key || hashed.key(row) === (ours === theirs) || (isFarDate && !hashed.key(row)),
    }
    const about = `${exactJson(row.v)} and ${exactJson(row.w)} from ${copy} with ${exactJson(options)}`
    return { equal, faults: Object.keys(agrees).flatMap((name) => (agrees[name] ? [] : `${name}: ${about}`)) }
  })
}

const matrix = Object.entries({ ...numbers, ...texts, ...times, ...collections })

// Debezium counts in milliseconds up to a precision of 3, and in microseconds above.
test.for(matrix.filter(([type]) => !/^time.*\([01245]\)$/.test(type)))('%s', ([type, edges]) =>
  withWorkspace(async (workspace) => {
    const engine = await createEngine(workspace)
    const source = await sourceOf(engine, type, valuesOf(type, edges))
    const { kind } = source.column.type
    const all = []
    for (const copy of [undefined, 'v', ...(copies[kind] ?? [])]) {
      for (const options of declarations(kind)) all.push(...(await rulings(engine, source, copy, options)))
    }
    expect(all.flatMap(({ faults }) => faults)).toEqual([])
    expect(new Set(all.map(({ equal }) => equal))).toEqual(new Set([true, false]))
  }),
)
