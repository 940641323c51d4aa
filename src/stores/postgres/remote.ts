import type { Client } from 'pg'
import { quoteName, quoteText } from '../../model/sql.js'
import type { Remote } from '../remote.js'
import type { ScanRequest } from '../store.js'
import type { ReadTable } from './copy.js'
import { exportSnapshot, slicesOf } from './slices.js'

/** Those that the JDBC driver knows by libpq's names. */
const shared = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'options']

/** Each of Spark's connections joins this snapshot, and reads the columns as text, named `c0`, `c1` and so on. */
export async function remoteTable(
  { sqlName, storage, readers }: ReadTable,
  { begin, parameters }: { begin: string; parameters: URLSearchParams },
  { columns, connections = 1 }: ScanRequest,
): Promise<Remote> {
  // The driver has filled in what the address left to PGPASSWORD and the like.
  const { host, port, database = '', user = '', password, ssl } = readers.first.driver as unknown as Client
  const predicates = slicesOf(storage, connections)
  // `concat` calls a type's output function, as COPY does. A cast would drop a char(n)'s padding.
  const texts = columns
    .map(quoteName)
    .map((name, at) => `CASE WHEN num_nulls(${name}) = 0 THEN concat(${name}) END AS c${at}`)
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
      dbtable: `(SELECT ${selected.join(', ')} FROM ${sqlName}) texts`,
      sessionInitStatement: `${begin}; SET TRANSACTION SNAPSHOT ${quoteText(await exportSnapshot(readers.first))}`,
      // Without it the driver holds a whole slice in memory.
      fetchsize: '5000',
    },
  }
}
