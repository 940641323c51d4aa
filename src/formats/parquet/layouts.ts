import type { Workspace } from '../../clients/duckdb/workspace.js'
import { quoteText } from '../../model/sql.js'
import type { LocalFile } from '../files.js'
import { calendarKeys, type LegacyCalendar, legacyCalendar } from './calendar.js'
import { decoded, inForms } from './decode.js'
import { type ParquetField, parquetFields } from './fields.js'
import { int96Forms } from './int96.js'
import { unreadable } from './unreadable.js'

/** Files that have one schema. */
export interface FileLayout<File = LocalFile> {
  files: File[]
  /** `sql` is the column's name in `relation`. */
  columns: (ParquetField & { sql: string })[]
  /** To select from. It also has `fileColumn` and `rowColumn`. */
  relation: string
}

/** Holds the `file` of the `LocalFile` that a row came from. */
export const fileColumn = 'vitest_cdc_file'
/** Holds the row's position in its file, from 0. */
export const rowColumn = 'vitest_cdc_row'

const pathList = (files: LocalFile[]) => `[${files.map(({ file }) => quoteText(file)).join(', ')}]`
const readParquet = (files: LocalFile[], int96 = 'timestamp') =>
  `read_parquet(${pathList(files)}, hive_partitioning = false, int96_as = '${int96}')`

/** How a table format reads dates and timestamps. Iceberg sets neither option, Hudi the first, plain Parquet both. */
export interface Conventions {
  /** Follow the calendar that Spark recorded in each file. */
  sparkCalendar?: boolean
  /** Keep the nanoseconds of INT96. That takes a read of those columns. */
  int96Nanos?: boolean
}

/** Groups files by schema, so that each value is cast once, from the type it was written in. */
export async function fileLayouts<File extends LocalFile>(
  workspace: Workspace,
  files: File[],
  { sparkCalendar, int96Nanos }: Conventions = {},
): Promise<FileLayout<File>[]> {
  if (files.length === 0) return []
  nameUnreadableFile(workspace, files)
  const groups = await groupsOf(workspace, files)
  // Under their own names, the file's columns could hide DuckDB's `filename` and `file_row_number`.
  const renamed = ({ files, columns }: FileGroup<File>, int96?: string) =>
    `${readParquet(files, int96)} files(${columns.map(({ sql }) => sql).join(', ')})`
  const forms = await int96Forms(
    workspace,
    (int96Nanos ? groups : []).map((group) => ({
      address: `${group.files[0]?.address}${group.files.length > 1 ? ' or a file like it' : ''}`,
      structs: renamed(group, 'struct'),
      columns: group.columns,
    })),
  )

  return groups.map((group) => {
    const decoding = { forms, calendar: sparkCalendar ? group.calendar : undefined }
    const values = group.columns.map((column) => `${decoded(column.sql, column, decoding)} AS ${column.sql}`)
    const relation = `(SELECT ${values.join(', ')}, filename AS ${fileColumn}, file_row_number AS ${rowColumn}
      FROM ${renamed(group, forms.size > 0 ? 'struct' : undefined)})`
    return { files: group.files, columns: group.columns.map((column) => inForms(column, forms)), relation }
  })
}

/** When the workspace's work fails, looks for a file that is at fault. */
export function nameUnreadableFile(workspace: Workspace, files: LocalFile[]): void {
  workspace.onFailure(async () => {
    for (const local of files) {
      const everything = `FROM parquet_schema(${pathList([local])}); SELECT max(hash(COLUMNS(*))) FROM ${readParquet([local])}`
      await workspace.connection.run(everything).catch(async (error) => {
        throw await unreadable(local, error)
      })
    }
  })
}

/** Files of one schema and one calendar. */
interface FileGroup<File> extends Omit<FileLayout<File>, 'relation'> {
  calendar: LegacyCalendar
}

async function groupsOf<File extends LocalFile>(
  { connection }: Workspace,
  files: File[],
): Promise<FileGroup<File>[]> {
  const schemas = await connection.runAndReadAll(`
    SELECT nodes, spark, list(file_name ORDER BY file_name) FROM (
      SELECT file_name, to_json(list({
        name: name, id: field_id, precision: precision, repeated: repetition_type = 'REPEATED',
        count: num_children, physical: type, logical: [converted_type, logical_type, scale::VARCHAR]
      } ORDER BY column_id)) AS nodes
      FROM parquet_schema(${pathList(files)}) GROUP BY file_name
    ) LEFT JOIN (
      SELECT file_name, to_json(list([key::VARCHAR, value::VARCHAR] ORDER BY key)) AS spark
      FROM parquet_kv_metadata(${pathList(files)}) WHERE key::VARCHAR IN (${calendarKeys.map(quoteText)}) GROUP BY file_name
    ) USING (file_name) GROUP BY nodes, spark ORDER BY 3`)

  const byPath = new Map(files.map((local) => [local.file, local]))
  const groups: FileGroup<File>[] = []
  for (const [nodes, spark, paths] of schemas.getRowsJS() as [string, string | null, string[]][]) {
    const alike = paths.flatMap((path) => byPath.get(path) ?? [])
    const result = await connection.run(`FROM ${readParquet(alike.slice(0, 1))} LIMIT 0`)
    const columns = parquetFields(JSON.parse(nodes), result.columnTypes()).map((field, index) => ({
      ...field,
      sql: `c${index}`,
    }))
    groups.push({ files: alike, columns, calendar: legacyCalendar(new Map(JSON.parse(spark ?? '[]'))) })
  }
  return groups
}
