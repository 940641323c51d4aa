import type { TableSchema } from '../model/schema.js'
import type { PostgresClient } from '../stores/postgres/catalog.js'
import { describeTable } from '../stores/postgres/describe.js'
import { type Rule, readCheck } from './check-rules.js'

export interface ForeignKey {
  /** Both as SQL names. */
  child: string
  parent: string
  columns: string[]
  parentColumns: string[]
  /** Whether deleting a parent changes its children, instead of being refused. */
  cascades: boolean
}

/** All that the catalog says about which rows a table accepts. */
export interface TableRules extends TableSchema {
  name: string
  sqlName: string
  parents: ForeignKey[]
  children: ForeignKey[]
  /** Its CHECKs, those of its domains and its partitions' bounds. */
  rule: Rule
  /** The columns of each constraint and unique index, by the name that an error gives. */
  constrained: Record<string, string[]>
}

const columnNames = (table: string, numbers: string) => `(
  SELECT json_agg(attname ORDER BY place) FROM unnest(${numbers}) WITH ORDINALITY AS listed(number, place)
  JOIN pg_attribute ON attrelid = ${table} AND attnum = number)`
const sqlNameOf = (table: string) => `(
  SELECT format('%I.%I', nspname, relname) FROM pg_class r JOIN pg_namespace n ON n.oid = relnamespace
  WHERE r.oid = ${table})`

const factsQuery = `
  WITH RECURSIVE own AS (SELECT $1::regclass::oid AS id),
  parts AS (SELECT id FROM own UNION SELECT relid FROM own, pg_partition_tree(id)),
  domains(name, type) AS (
    SELECT attname, atttypid FROM own JOIN pg_attribute ON attrelid = id AND attnum > 0 AND NOT attisdropped
    UNION SELECT name, typbasetype FROM domains JOIN pg_type t ON t.oid = type AND typtype = 'd'
  ),
  checks AS (
    SELECT conname, pg_get_expr(conbin, conrelid) AS expression, NULL::name AS subject
    FROM own JOIN pg_constraint ON conrelid = id AND contype = 'c'
    UNION ALL SELECT conname, pg_get_expr(conbin, 0), name
    FROM domains JOIN pg_constraint ON contypid = type AND contype = 'c'
  ),
  constrained AS (
    SELECT conname, ${columnNames('conrelid', 'conkey')} AS columns FROM parts JOIN pg_constraint ON conrelid = id
    UNION ALL SELECT relname, ${columnNames('indrelid', 'indkey::int2[]')}
    FROM parts JOIN pg_index ON indrelid = id AND indisunique JOIN pg_class i ON i.oid = indexrelid
    UNION ALL SELECT conname, json_build_array(subject) FROM checks WHERE subject IS NOT NULL
  )
  SELECT json_build_object(
    'schemaName', nspname, 'name', relname, 'sqlName', ${sqlNameOf('id')},
    'checks', ARRAY(SELECT to_json(checks) FROM checks ORDER BY conname, subject),
    'bounds', ARRAY(SELECT pg_get_partition_constraintdef(relid) FROM pg_partition_tree(id) WHERE isleaf ORDER BY 1),
    'constrained', (SELECT json_object_agg(conname, columns) FROM constrained),
    'foreignKeys', ARRAY(
      SELECT json_build_object(
        'child', ${sqlNameOf('conrelid')}, 'columns', ${columnNames('conrelid', 'conkey')},
        'parent', ${sqlNameOf('confrelid')}, 'parentColumns', ${columnNames('confrelid', 'confkey')},
        'cascades', confdeltype NOT IN ('a', 'r'))
      FROM pg_constraint k WHERE contype = 'f' AND id IN (conrelid, confrelid)
        -- Postgres repeats a key for each partition of the table that it refers to.
        AND NOT EXISTS (SELECT FROM pg_constraint whole WHERE whole.oid = k.conparentid AND whole.conrelid = k.conrelid)
      ORDER BY cardinality(conkey) DESC, conname)
  ) AS facts
  FROM own JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace`

interface Facts {
  schemaName: string
  name: string
  sqlName: string
  checks: { expression: string; subject: string | null }[]
  bounds: (string | null)[]
  constrained: Record<string, string[]> | null
  foreignKeys: ForeignKey[]
}

export async function readTableRules(client: PostgresClient, table: string): Promise<TableRules> {
  const [row] = await client.queryText(factsQuery, [table])
  const { schemaName, name, sqlName, checks, bounds, constrained, foreignKeys }: Facts = JSON.parse(
    String(row?.facts),
  )
  const rules = checks.map(({ expression, subject }) => readCheck(expression, subject ?? undefined))
  if (bounds.length > 0) rules.push({ any: bounds.map((bound) => readCheck(bound ?? '')) })
  return {
    ...(await describeTable(client, { schemaName, name, address: sqlName })),
    name,
    sqlName,
    parents: foreignKeys.filter(({ child }) => child === sqlName),
    children: foreignKeys.filter(({ parent }) => parent === sqlName),
    rule: { all: rules },
    constrained: constrained ?? {},
  }
}
