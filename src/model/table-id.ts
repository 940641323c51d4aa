/** A source table, as plain data. */
export interface TableId {
  schema: string
  name: string
}

export function qualified({ schema, name }: TableId): string {
  return `${schema}.${name}`
}
