import type { Client } from 'pg'
import { quoteText } from '../../model/sql.js'
import type { Remote } from '../remote.js'
import type { ScanRequest } from '../store.js'
import { columnNamed, type ReadTable } from './copy.js'
import { exportSnapshot, slicesOf } from './slices.js'
import { outputSql } from './transit.js'

/** Those that the JDBC driver knows by libpq's names. */
const shared = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'options']

/** Each of Spark's connections joins this snapshot, and reads the columns as text, named `c0`, `c1` and so on. */
export async function remoteTable(
  table: ReadTable,
  { begin, parameters }: { begin: string; parameters: URLSearchParams },
  { columns, connections = 1 }: ScanRequest,
): Promise<Remote> {
  const { from, storage, readers } = table
  // The driver has filled in what the address left to PGPASSWORD and the like.
  const { host, port, database = '', user = '', password, ssl } = readers.first.driver as unknown as Client
  const predicates = slicesOf(storage, connections)
  const texts = columns.map((name, at) => `${outputSql(columnNamed(table, name))} AS c${at}`)
  const selected = predicates.length > 1 ? [...texts, 'ctid'] : texts
  return {
    format: 'jdbc',
    predicates,
    options: {
      url: `jdbc:postgresql://${host.includes(':') ? `[${host}]` : host}:${port}/${encodeURIComponent(database)}`,
      driver: 'org.postgresql.Driver',
      user,
      password: password ?? '',
      sslmode: ssl ? 'verify-full' : 'disable',
      ...Object.fromEntries([...parameters].filter(([name]) => shared.includes(name))),
      ApplicationName: 'vitest-cdc spark',
      dbtable: `(SELECT ${selected.join(', ')} FROM ${from}) texts`,
      sessionInitStatement: `${begin}; SET TRANSACTION SNAPSHOT ${quoteText(await exportSnapshot(readers.first))}`,
      // Without it the driver holds a whole slice in memory.
      fetchsize: '5000',
    },
  }
}
