import { quoteName } from './sql.js'

/** A database's table, as plain data. */
export interface TableId {
  schema: string
  name: string
}

/** A table of a catalog. Without a schema, it is in the catalog's own. */
export type TableName = Pick<TableId, 'name'> & Partial<TableId>

const quoteIfAmbiguous = (part: string) => (/^"|\./.test(part) ? quoteName(part) : part)

/** As users write it, and `parseTableName` reads it back. No two tables have the same one. */
export function qualified({ schema, name }: TableName): string {
  return (schema === undefined ? [name] : [schema, name]).map(quoteIfAmbiguous).join('.')
}

/** Without its schema, if that is `ownSchema`. */
export function relativeTo(ownSchema: string | undefined, { schema, name }: TableName): TableName {
  return schema === ownSchema ? { name } : { schema, name }
}

/** `schema.table` with no quotes, as Debezium's lists and a lake's folders spell it. */
export function dotted({ schema, name }: TableName): string {
  return schema === undefined ? name : `${schema}.${name}`
}

export function sqlNameOf({ schema, name }: TableId): string {
  return `${quoteName(schema)}.${quoteName(name)}`
}

export function isSameTable(one: TableName, other: TableName): boolean {
  return one.schema === other.schema && one.name === other.name
}

/** Reads `table` or `schema.table` as a user wrote it. A part with a dot of its own is in `quote`s. */
export function parseTableName(written: string | TableName, quote = '"'): TableName {
  if (typeof written !== 'string') return written
  const part = `${quote}(?:[^${quote}]|${quote}${quote})+${quote}|[^.]+`
  const [, schema, name = written] = new RegExp(`^(?:(${part})\\.)??(${part})$`, 's').exec(written) ?? []
  const unquote = (text: string) =>
    text.length > 2 && text.startsWith(quote) && text.endsWith(quote)
      ? text.slice(1, -1).replaceAll(quote + quote, quote)
      : text
  return { schema: schema && unquote(schema), name: unquote(name) }
}
