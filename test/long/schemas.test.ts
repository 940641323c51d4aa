// `validate` on whole schemas: public applications' own, and ones of unusual names and sizes.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { lacksApt, publicSchema, publicSchemas } from '../support/public-schemas.js'

const project = createProject()
beforeAll(() => project.cli(['up']))
afterAll(project.remove)

async function validate(files) {
  const { all } = await project.cli(['validate', '--init', ...files])
  const { results, problems } = project.report()
  expect(problems, all).toEqual([])
  const having = (...statuses) => results.filter(({ status }) => statuses.includes(status))
  expect(having('error', 'lagging')).toEqual([])
  const causes = having('fail').map(({ pair, check, findings }) => {
    const named = [...new Set(findings.map(({ cause }) => cause))].join(', ')
    return `${pair.split(' → ')[0]}: ${named || check.split('_validation_')[0]}`
  })
  const tables = having('ok', 'fail').filter(({ check }) => check.startsWith('final_state'))
  return { tables: tables.length, causes: [...new Set(causes)].sort(), skipped: having('skipped') }
}

function validateSql(sql) {
  project.write({ 'schema.sql': sql })
  return validate(['schema.sql'])
}

test('every schema is checked, each table in a lake table of its own', async () => {
  const { tables, causes } = await validateSql(`
    create table users (id int primary key, v text);
    create schema billing;
    create table billing.users (id int primary key, w text);
    create table "billing.users" (id int primary key, x text);
    create table billing.invoices (id int primary key, net int, gross int generated always as (net * 2) stored);
    create table parent (id int primary key, v text);
    create table child (primary key (id)) inherits (parent);
    insert into parent values (1, 'a'); insert into child values (2, 'b');
    create schema "My Schema";
    create table "My Schema"."a#b/c" (id int primary key, "unit-price" numeric(8, 2));
    create table log (at timestamptz, line text);`)
  expect(tables).toBe(8)
  expect(causes).toEqual(['billing.invoices: generated_column', 'public.log: replica_identity'])
})

test.skipIf(lacksApt).for(publicSchemas)(
  '%s gets a true verdict on every table',
  { timeout: 2_400_000 },
  async (name) => {
    const { tables, causes, skipped } = await validate(await publicSchema(name))
    expect(tables).toBeGreaterThan(10)
    expect(causes.filter((cause) => !cause.endsWith(': replica_identity'))).toEqual([])
    expect(skipped.length).toBeLessThan(tables / 10)
  },
)

test('200 tables are not called lagging', async () => {
  const table = (_, n) =>
    `create table t${n} (id int primary key, v text); insert into t${n} values (1, 'a');`
  expect(await validateSql(Array.from({ length: 200 }, table).join('\n'))).toEqual({
    tables: 200,
    causes: [],
    skipped: [],
  })
})

test('nor are 300,000 rows', async () => {
  const rows = 'insert into big select n, md5(n::text) from generate_series(1, 300000) n'
  expect(await validateSql(`create table big (id int primary key, v text); ${rows}`)).toMatchObject({
    tables: 1,
    causes: [],
  })
})
