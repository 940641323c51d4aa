import type { PostgresCatalog, PostgresTable } from '../../stores/postgres/catalog.js'
import { type Advice, warn } from '../stage.js'

// An identity column's sequence depends on its table, and a default depends on its sequence.
const sequencesSql = `
  SELECT format('%I.%I', n.nspname, s.relname) AS name
  FROM pg_class s JOIN pg_namespace n ON n.oid = s.relnamespace
  WHERE s.relkind = 'S' AND s.oid IN (
    SELECT objid FROM pg_depend WHERE refobjid = $1::regclass AND classid = 'pg_class'::regclass
    UNION SELECT refobjid FROM pg_depend JOIN pg_attrdef d ON d.oid = objid AND classid = d.tableoid WHERE adrelid = $1::regclass)
  ORDER BY 1`

const valueSql = `
  SELECT last_value * sign(increment_by)::int AS value FROM pg_sequences WHERE format('%I.%I', schemaname, sequencename) = $1`

/** Rows carry the values that they drew, and the target's sequences stay where they were. */
export async function sequenceAdvice(
  { catalog: source, sqlName }: PostgresTable,
  target: PostgresCatalog,
): Promise<Advice[]> {
  const behind: string[] = []
  for (const { name } of await source.query(sequencesSql, [sqlName])) {
    const [ours, theirs] = await Promise.all(
      [source, target].map(async (db) => (await db.query(valueSql, [name]))[0]?.value),
    )
    if (typeof theirs !== 'bigint' || (typeof ours === 'bigint' && theirs < ours)) behind.push(String(name))
  }
  if (behind.length === 0) return []
  const message = `Sequences are not replicated, and the target's are left behind (${behind.join(', ')}). Call setval on them before the target takes writes, or its keys will collide.`
  return [warn('sequence_behind', message)]
}
