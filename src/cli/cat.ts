import { once } from 'node:events'
import type { Command } from 'commander'
import { CdcError } from '../model/errors.js'
import { exactJson, type Row, type Value } from '../model/values.js'
import { oneLine } from '../report/wording.js'

export function addCat(program: Command): void {
  program
    .command('cat')
    .description("print a lake table's current rows, with tabs between the columns")
    .argument('<table>', 's3://bucket/prefix/table, or a folder')
    .option('--json', 'print one JSON object a line')
    .action(async (address: string, { json }: { json?: true }) => {
      const { openCatalog, soleTable } = await import('../stores/open.js')
      const { eachLiveRow } = await import('../stores/duckdb/live-rows.js')
      const lake = await openCatalog(address)
      try {
        const table = await soleTable(lake)
        if (!table) {
          const below = (await lake.tables()).join(', ')
          const remedy = below ? `Add the name of one of its tables: ${below}.` : 'Check the address.'
          throw new CdcError(`There is no Hudi, Iceberg or Parquet table at ${lake.address}. ${remedy}`)
        }
        const format = json ? exactJson : tabular()
        await eachLiveRow(table, async (row) => {
          if (!process.stdout.write(`${format(row)}\n`)) await once(process.stdout, 'drain')
        })
      } finally {
        await lake.close()
      }
    })
}

/** The first row comes with the header. */
function tabular(): (row: Row) => string {
  let rows = 0
  return (row) => {
    const line = Object.values(row).map(cellText).join('\t')
    return rows++ > 0 ? line : `${Object.keys(row).map(oneLine).join('\t')}\n${line}`
  }
}

function cellText(value: Value): string {
  if (value === null) return '\\N'
  if (value instanceof Uint8Array) return `\\x${Buffer.from(value).toString('hex')}`
  return oneLine(typeof value === 'object' ? exactJson(value) : String(value).replaceAll('\\', '\\\\'))
}
