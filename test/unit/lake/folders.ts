import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import avsc from 'avsc'
import { onTestFinished } from 'vitest'
import { quoteText } from '../../../src/model/sql.js'
import { openLakeTable } from '../../../src/stores/lake/lake.js'
import { scratchFolder } from '../../support/services.js'

/** A folder that lasts for the test. */
export function testFolder() {
  const folder = scratchFolder()
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

export function tableAt(address, s3?) {
  const table = openLakeTable(address, s3)
  onTestFinished(table.close)
  return table
}

const writer = await (await DuckDBInstance.create()).connect()

export async function writeParquet(file, query, options = '') {
  mkdirSync(dirname(file), { recursive: true })
  await writer.run(
    `COPY (${query}) TO ${quoteText(file)} (FORMAT parquet, ${options || 'COMPRESSION snappy'})`,
  )
}

/** A file holds the rows of its query, or else its text. */
export async function folderOf(files, options = '') {
  const folder = testFolder()
  for (const [name, content] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    if (content.startsWith('SELECT')) await writeParquet(join(folder, name), content, options)
    else writeFileSync(join(folder, name), content)
  }
  return folder
}

/** The bytes of an Avro object container file. */
export async function avroFile(schema, records, options = {}) {
  const encoder = new avsc.streams.BlockEncoder(schema, options)
  for (const record of records) encoder.write(record)
  return Buffer.concat(await encoder.end().toArray())
}
