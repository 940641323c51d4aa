import { quoteText } from '../../model/sql.js'
import type { Workspace } from '../duckdb/workspace.js'
import { fileDamaged, type LocalFile } from '../lake/files.js'
import { type ParquetField, parquetFields, rewrapped } from './fields.js'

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
const readParquet = (files: LocalFile[]) => `read_parquet(${pathList(files)}, hive_partitioning = false)`

/** Groups files by schema, so that each value is cast once, from the type it was written in. */
export async function fileLayouts<File extends LocalFile>(
  workspace: Workspace,
  files: File[],
): Promise<FileLayout<File>[]> {
  if (files.length === 0) return []
  const { connection } = workspace
  workspace.onFailure(async () => {
    for (const local of files) {
      const everything = `FROM parquet_schema(${pathList([local])}); SELECT max(hash(COLUMNS(*))) FROM ${readParquet([local])}`
      await connection.run(everything).catch((error) => {
        throw fileDamaged(local.address, error.message.replaceAll(local.file, local.address))
      })
    }
  })

  const schemas = await connection.runAndReadAll(`
    SELECT nodes, list(file_name ORDER BY file_name) FROM (
      SELECT file_name, to_json(list({
        name: name, id: field_id, precision: precision, repeated: repetition_type = 'REPEATED',
        count: num_children, physical: type, logical: [converted_type, logical_type, scale::VARCHAR]
      } ORDER BY column_id)) AS nodes
      FROM parquet_schema(${pathList(files)}) GROUP BY file_name
    ) GROUP BY nodes ORDER BY 2`)

  const byPath = new Map(files.map((local) => [local.file, local]))
  const layouts: FileLayout<File>[] = []
  for (const [nodes, paths] of schemas.getRowsJS() as [string, string[]][]) {
    const alike = paths.flatMap((path) => byPath.get(path) ?? [])
    const result = await connection.run(`FROM ${readParquet(alike.slice(0, 1))} LIMIT 0`)
    const columns = parquetFields(JSON.parse(nodes), result.columnTypes()).map((field, index) => ({
      ...field,
      sql: `c${index}`,
    }))
    // Under their own names, the file's columns could hide DuckDB's `filename` and `file_row_number`.
    const renamed = `${readParquet(alike)} files(${columns.map(({ sql }) => sql).join(', ')})`
    const values = columns.map((column) => `${rewrapped(column.sql, column)} AS ${column.sql}`)
    const relation = `(SELECT ${values.join(', ')}, filename AS ${fileColumn}, file_row_number AS ${rowColumn} FROM ${renamed})`
    layouts.push({ files: alike, columns, relation })
  }
  return layouts
}
