import type { ColumnType } from '../../model/schema.js'
import type { TextClient } from './connections.js'

/** What `pg_type` says of a type. `inner` is a domain's base, an array's element or a range's subtype. */
interface TypeFacts {
  oid: string
  name: string
  form: 'domain' | 'array' | 'range' | 'enum' | 'composite' | 'base'
  inner: string
  modifier: number
  labels: string[] | null
  fields: { name: string; oid: string; modifier: number }[] | null
}

export type TypeCatalog = Map<string, TypeFacts>

const innerType = `coalesce(nullif(t.typbasetype, 0), r.rngsubtype, t.typelem)`
const typeAndRange = `pg_catalog.pg_type t LEFT JOIN pg_catalog.pg_range r ON r.rngtypid = t.oid`
const fieldsOfType = `pg_catalog.pg_attribute a WHERE a.attrelid = t.typrelid AND a.attnum > 0 AND NOT a.attisdropped`
const typesQuery = `
  WITH RECURSIVE wanted(oid) AS (
    SELECT unnest($1::oid[])
    UNION SELECT unnest(${innerType} || ARRAY(SELECT a.atttypid FROM ${fieldsOfType}))
    FROM wanted, ${typeAndRange} WHERE t.oid = wanted.oid
  )
  SELECT json_build_object(
    'oid', t.oid::text, 'name', t.typname, 'inner', ${innerType}::text, 'modifier', t.typtypmod,
    'form', CASE WHEN t.typtype = 'd' THEN 'domain' WHEN t.typtype = 'r' THEN 'range' WHEN t.typtype = 'e' THEN 'enum'
                 WHEN t.typtype = 'c' THEN 'composite' WHEN t.typinput = 'array_in'::regproc THEN 'array' ELSE 'base' END,
    'labels', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_catalog.pg_enum WHERE enumtypid = t.oid),
    'fields', (SELECT json_agg(json_build_object('name', a.attname, 'oid', a.atttypid::text, 'modifier', a.atttypmod)
      ORDER BY a.attnum) FROM ${fieldsOfType})
  ) AS facts
  FROM ${typeAndRange} WHERE t.oid = ANY (ARRAY(SELECT oid FROM wanted))`

/** Adds these types, and those that they are made of, unless they are known. */
export async function learnTypes(client: TextClient, types: TypeCatalog, oids: string[]): Promise<void> {
  const unknown = oids.filter((oid) => !types.has(oid))
  if (unknown.length === 0) return
  for (const row of await client.queryText(typesQuery, [unknown])) {
    const facts: TypeFacts = JSON.parse(String(row.facts))
    types.set(facts.oid, facts)
  }
}

export function columnType(types: TypeCatalog, oid: string, modifier: number): ColumnType {
  const facts = types.get(oid)
  switch (facts?.form) {
    case 'domain':
      return columnType(types, facts.inner, facts.modifier)
    case 'array':
    case 'range':
      return { kind: facts.form, element: columnType(types, facts.inner, modifier) }
    case 'enum':
      return { kind: 'enum', labels: facts.labels ?? [] }
    case 'composite': {
      const fields = facts.fields ?? []
      return {
        kind: 'struct',
        fields: fields.map(({ name, oid, modifier }) => ({ name, type: columnType(types, oid, modifier) })),
      }
    }
    default:
      return baseType(facts?.name ?? 'unknown', modifier)
  }
}

function baseType(name: string, modifier: number): ColumnType {
  const declared = modifier >= 0
  const precision = declared ? modifier : 6
  switch (name) {
    case 'bool':
      return { kind: 'boolean' }
    case 'int2':
    case 'int4':
    case 'int8':
      return { kind: 'integer', bits: 8 * Number(name.at(-1)) }
    case 'oid':
      return { kind: 'integer', bits: 32, unsigned: true }
    case 'numeric':
      if (!declared) return { kind: 'decimal' }
      // The scale is the low eleven bits, signed.
      return { kind: 'decimal', precision: (modifier - 4) >> 16, scale: ((modifier - 4) << 21) >> 21 }
    case 'float4':
      return { kind: 'float', bits: 32 }
    case 'float8':
      return { kind: 'float', bits: 64 }
    case 'text':
    case 'name':
    case 'citext':
      return { kind: 'text' }
    case 'varchar':
    case 'bpchar':
      return {
        kind: 'text',
        ...(declared && { length: modifier - 4 }),
        ...(name === 'bpchar' && { padded: true }),
      }
    case 'bytea':
      return { kind: 'binary' }
    case 'bit':
    case 'varbit':
      return { kind: 'bit', ...(declared && { length: modifier }), varying: name === 'varbit' }
    case 'json':
    case 'jsonb':
      return { kind: 'json' }
    case 'time':
    case 'timetz':
      return { kind: 'time', precision, zoned: name === 'timetz' }
    case 'timestamp':
    case 'timestamptz':
      return { kind: 'timestamp', precision, zoned: name === 'timestamptz' }
    case 'money':
    case 'uuid':
    case 'date':
    case 'interval':
      return { kind: name }
    default:
      return { kind: 'other', name }
  }
}
