import { tableAdvice } from '../../src/pipeline/debezium/table-advice.js'
import { postgresStage } from '../../src/pipeline/postgres/stage.js'

/** What `doctor` says of a table that Debezium captures, while it has no copy. */
export async function adviceFor(table, settings, copying) {
  const ends = { source: table.catalog, copyOf: () => table.catalog.table('no copy') }
  const id = { schema: table.schemaName, name: table.name }
  return [...(await postgresStage(ends).advise(id)), ...(await tableAdvice(ends, id, settings, copying))]
}
