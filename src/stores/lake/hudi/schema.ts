import { textColumn } from '../../../formats/columns.js'
import type { TableSchema } from '../../../model/schema.js'
import type { Commit } from './metadata.js'
import type { HudiProperties } from './properties.js'

const metaColumn = /^_hoodie_(commit_time|commit_seqno|record_key|partition_path|file_name|operation)$/

/** The reference writer's record key, and its id for a row that has no key. Like Hudi's meta columns, they are hidden. */
const writerColumns = ['_cdc_key', '_cdc_row']

/** These rewrite old rows beside the writer, and record the schema of when they were planned. */
const tableServices = ['COMPACT', 'LOG_COMPACT', 'CLUSTER']

/** `commits` are oldest first. A table that has never been given a schema has no columns. */
export function hudiSchema(properties: HudiProperties, commits: Commit[]): TableSchema {
  const withSchema = commits.filter(({ columns }) => columns.length > 0)
  const newest =
    withSchema.findLast(({ operation }) => !tableServices.includes(operation)) ?? withSchema.at(-1)
  const own = properties.key.join() === writerColumns[0] ? writerColumns : []
  const columns = (newest ?? properties).columns.filter(
    ({ name }) => !metaColumn.test(name) && !own.includes(name),
  )

  const has = (name: string) => columns.some((column) => column.name === name)
  for (const name of columns.length > 0 ? properties.droppedPartitions : []) {
    const declared = properties.columns.find((column) => column.name === name)
    const at = columns.findIndex((column) => column.name === name)
    // A folder's name does not say whether 007 is a number, and a writer that read it back records text.
    const column = declared ?? { ...textColumn(name), untyped: true }
    if (at < 0) columns.push(column)
    else if (columns[at]?.type.kind === 'text') columns[at] = column
  }
  return { columns, key: properties.key.every(has) ? properties.key : [] }
}
