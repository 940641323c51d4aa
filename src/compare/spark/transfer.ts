import { sqlType } from '../../formats/columns.js'
import type { Column, ColumnType } from '../../model/schema.js'
import { quoteName } from '../../model/sql.js'

/** How a lake's value comes back from Spark, as JSON whose every leaf is exact text. */
export interface SparkTransfer {
  /** The kind of type that Spark must find the column to have, as `family` in pipeline/compare/sides.py names it. */
  family: string
  /** Spark SQL for what is sent. */
  send(sql: string): string
  /** The DuckDB type of what was sent, and DuckDB's SQL that turns it back into the value. */
  sent: string
  receive(sql: string): string
}

const unchanged = (sql: string) => sql

function leaf(family: string, send = unchanged, receive = unchanged): SparkTransfer {
  return { family, send: (sql) => `CAST(${send(sql)} AS STRING)`, sent: 'VARCHAR', receive }
}

export const asText = leaf('text')

/** DuckDB reads the largest count of days or microseconds in a file as infinity, but will not compute it. */
const counted = (largest: bigint, type: string, finite: (sql: string) => string) => (sql: string) =>
  `CASE ${sql} WHEN '${largest}' THEN 'infinity'::${type} WHEN '-${largest}' THEN '-infinity'::${type} ELSE ${finite(sql)} END`

export function transferOf(column: Column): SparkTransfer {
  const transfer = nested(column.type, 0)
  return { ...transfer, receive: (sql) => `CAST(${transfer.receive(sql)} AS ${sqlType(column)})` }
}

function nested(type: ColumnType, depth: number): SparkTransfer {
  const item = `item${depth}`
  switch (type.kind) {
    case 'integer':
    case 'decimal':
      return leaf('number')
    case 'text':
    case 'json':
    case 'uuid':
      return asText
    case 'binary':
      return leaf(
        'binary',
        (sql) => `hex(${sql})`,
        (sql) => `unhex(${sql})`,
      )
    case 'date':
      return leaf(
        'date',
        (sql) => `unix_date(${sql})`,
        counted(2n ** 31n - 1n, 'DATE', (sql) => `DATE '1970-01-01' + ${sql}::INTEGER`),
      )
    case 'timestamp': {
      const [name, make] = type.zoned ? ['TIMESTAMPTZ', 'make_timestamptz'] : ['TIMESTAMP', 'make_timestamp']
      return leaf(
        'timestamp',
        (sql) => `unix_micros(CAST(${sql} AS TIMESTAMP))`,
        counted(2n ** 63n - 1n, name, (sql) => `${make}(${sql}::BIGINT)`),
      )
    }
    case 'array': {
      const element = nested(type.element, depth + 1)
      return {
        family: `array<${element.family}>`,
        send: (sql) => `transform(${sql}, ${item} -> ${element.send(item)})`,
        sent: `${element.sent}[]`,
        receive: (sql) => `list_transform(${sql}, lambda ${item}: ${element.receive(item)})`,
      }
    }
    case 'map': {
      const fields = (['key', 'value'] as const).map((name) => ({ name, type: type[name] }))
      const entries = nested({ kind: 'array', element: { kind: 'struct', fields } }, depth)
      return {
        ...entries,
        send: (sql) => entries.send(`map_entries(${sql})`),
        receive: (sql) => `map_from_entries(${entries.receive(sql)})`,
      }
    }
    case 'struct': {
      const fields = type.fields.map(({ name, type }, at) => ({ name, at, ...nested(type, depth + 1) }))
      const unlessNull = (sql: string, value: string) => `CASE WHEN ${sql} IS NOT NULL THEN ${value} END`
      const sparkName = (name: string) => `\`${name.replaceAll('`', '``')}\``
      return {
        family: `struct<${fields.map(({ family }) => family)}>`,
        send: (sql) =>
          unlessNull(
            sql,
            `struct(${fields.map(({ name, at, send }) => `${send(`${sql}.${sparkName(name)}`)} AS f${at}`)})`,
          ),
        sent: `STRUCT(${fields.map(({ at, sent }) => `f${at} ${sent}`)})`,
        receive: (sql) =>
          unlessNull(
            sql,
            `struct_pack(${fields.map(({ name, at, receive }) => `${quoteName(name)} := ${receive(`${sql}.f${at}`)}`)})`,
          ),
      }
    }
    default:
      return leaf(type.kind)
  }
}
