import { ownColumns } from '../scenarios/test-table.js'
import type { FuzzScript } from './sequences.js'

/** Stands for the name of a table that the test will make. No SQL text can hold it. */
export const newTable = '\0'

/** The script as the body of a test. Without `table`, it makes its own. */
export function listing(script: FuzzScript, table: string | undefined): string {
  const inTemplate = (sql: string) =>
    sql
      .replace(/[`\\]|\$(?=\{)/g, '\\$&')
      .replaceAll('\r', '\\r')
      .replaceAll(newTable, `$\{table.name}`)
  const stretches = script.map((transactions) =>
    transactions
      .map((statements) => {
        const text =
          statements.length > 1
            ? statements.map((statement) => `\n  ${statement};`).join('')
            : statements.join()
        return `await db.query(\`${inTemplate(text)}\`)`
      })
      .join('\n'),
  )
  return [
    `const table = ${table === undefined ? `await db.createTable('${ownColumns}')` : `db.table(${JSON.stringify(table)})`}`,
    stretches.join('\nawait pipeline.sync()\n'),
    'await expect(table).toBeReplicatedTo(lake)',
  ].join('\n')
}
