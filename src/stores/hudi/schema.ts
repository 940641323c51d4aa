import type { Column, TableSchema } from '../../model/schema.js'
import { avroColumns } from '../avro/columns.js'
import { lakeColumn } from '../lake/columns.js'
import type { Commit } from './metadata.js'
import type { HudiProperties } from './properties.js'

const metaColumn = /^_hoodie_(commit_time|commit_seqno|record_key|partition_path|file_name|operation)$/

/** These rewrite old rows beside the writer, and record the schema of when they were planned. */
const tableServices = ['COMPACT', 'LOG_COMPACT', 'CLUSTER']

/** `commits` are oldest first. A table that has never been given a schema has no columns. */
export function hudiSchema(properties: HudiProperties, commits: Commit[]): TableSchema {
  const created = properties.all['hoodie.table.create.schema']
  const newestFirst = commits.toReversed()
  const texts = [
    ...newestFirst.filter(({ operation }) => !tableServices.includes(operation)),
    ...newestFirst,
  ].map(({ extra }) => extra.schema)

  let columns: Column[] = []
  for (const text of [...texts, created]) {
    if (text && columns.length === 0) columns = avroColumns(text).filter(({ name }) => !metaColumn.test(name))
  }

  const has = (name: string) => columns.some((column) => column.name === name)
  for (const name of columns.length > 0 ? properties.droppedPartitions : []) {
    const declared = avroColumns(created ?? 'null').find((column) => column.name === name)
    if (!has(name)) columns.push(declared ?? lakeColumn(name, { kind: 'text' }, true))
  }
  return { columns, key: properties.key.every(has) ? properties.key : [] }
}
