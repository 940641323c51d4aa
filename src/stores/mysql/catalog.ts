import type { CdcError } from '../../model/errors.js'
import type { Column, TableSchema } from '../../model/schema.js'
import { parseTableName } from '../../model/table-id.js'
import { cannotRead, codeOf, noTableAt } from '../faults.js'
import { type SessionOptions, selectList } from '../sql/session.js'
import { type TextSource, textTable } from '../sql/text-table.js'
import type { Catalog } from '../store.js'
import { dialect } from './dialect.js'
import { createPool, type MysqlPool } from './pool.js'
import type { MysqlTransaction } from './transaction.js'
import { columnType, exactSql, postgresText } from './types.js'
import { parseMysqlUrl } from './url.js'

interface MysqlPlace {
  sqlName: string
  address: string
}

/** `url` is `mysql://user:password@host:port/database`. A table's name may be `database.table`. */
export function openMysql(url: string): Catalog {
  const parsed = parseMysqlUrl(url)
  const pool = createPool(parsed)
  const address = `${parsed.serverAddress}/${parsed.schema}`
  const catalog: Catalog = {
    address,
    schema: parsed.schema,
    async tables() {
      const transaction = await pool.begin()
      try {
        const rows = await transaction.texts(`SHOW FULL TABLES FROM ${dialect.name(parsed.schema)}`)
        const names = rows.filter(([, type]) => type === 'BASE TABLE').map(([name = '']) => name)
        return names.sort().map((name) => (/[.`]/.test(name) ? dialect.name(name) : name))
      } catch (error) {
        throw cannotRead(address, error)
      } finally {
        await transaction.close()
      }
    },
    table(written) {
      const { schema: database = parsed.schema, name } = parseTableName(written, '`')
      const sqlName = `${dialect.name(database)}.${dialect.name(name)}`
      const place = { sqlName, address: `${parsed.serverAddress}/${database}.${name}` }
      return textTable({ name, schemaName: database, catalog, address: place.address }, (options) =>
        open(pool, place, options),
      )
    },
    close: pool.close,
  }
  return catalog
}

async function open(pool: MysqlPool, place: MysqlPlace, options: SessionOptions): Promise<TextSource> {
  const transaction = await pool.begin()
  const limit = options.timeoutMs ? `/*+ MAX_EXECUTION_TIME(${Math.ceil(options.timeoutMs)}) */` : ''
  try {
    return {
      schema: options.schema ?? (await describe(transaction, place)),
      dialect,
      async *texts({ outputs, clauses }) {
        const list = selectList(outputs.map(({ sql, type }) => exactSql(sql, type)))
        const query = `SELECT ${limit} ${list} FROM ${place.sqlName} ${clauses}`
        try {
          for await (const cells of transaction.stream(query)) {
            yield outputs.map(({ type }, at) => (cells[at] ? postgresText(cells[at], type) : null))
          }
        } catch (error) {
          throw unreadable(place, error)
        }
      },
      close: transaction.close,
    }
  } catch (error) {
    await transaction.close()
    throw unreadable(place, error)
  }
}

/** The key is the primary key or, without one, the first unique index on columns that are NOT NULL. */
async function describe(transaction: MysqlTransaction, { sqlName }: MysqlPlace): Promise<TableSchema> {
  // SHOW COLUMNS silently leaves out those that the user may not read.
  await transaction.texts(`SELECT * FROM ${sqlName} LIMIT 0`)
  const columns = (await transaction.texts(`SHOW FULL COLUMNS FROM ${sqlName}`)).map(toColumn)
  const indexes = new Map<string | undefined, (string | undefined)[]>()
  for (const [, repeats, index, , column] of await transaction.texts(`SHOW KEYS FROM ${sqlName}`)) {
    if (repeats === '0') indexes.set(index, [...(indexes.get(index) ?? []), column])
  }
  const isRequired = (name?: string): name is string =>
    columns.some((column) => column.name === name && !column.nullable)
  return { columns, key: [...indexes.values()].find((names) => names.every(isRequired)) ?? [] }
}

function toColumn([name = '', type = '', collation, nullable]: (string | undefined)[]): Column {
  const nativeType = !collation || collation.startsWith('utf8mb4') ? type : `${type} collate ${collation}`
  return { name, type: columnType(type), nativeType, nullable: nullable === 'YES' }
}

const remedies: Record<string, string> = {
  ER_LOCK_WAIT_TIMEOUT: 'Another session has it locked: end that one, or allow longer with timeout_s',
  ER_QUERY_TIMEOUT: "Allow longer with timeout_s, or with the server's max_execution_time",
}

function unreadable({ address }: MysqlPlace, error: unknown): CdcError {
  const code = codeOf(error)
  const isMissing = ['ER_NO_SUCH_TABLE', 'ER_BAD_DB_ERROR'].includes(code)
  return isMissing ? noTableAt(address) : cannotRead(address, error, remedies[code])
}
