import { sentPassword } from '../../clients/internals/pg.js'
import { quoteText } from '../../model/sql.js'
import type { Remote } from '../remote.js'
import type { ScanRequest } from '../store.js'
import { beginReading, textSettings } from './connections.js'
import { columnNamed, type ReadTable } from './copy.js'
import { outputSql } from './copy-fields.js'
import { sslmodeOf, tlsFile } from './logins.js'
import { exportSnapshot, slicesOf } from './slices.js'
import type { Keywords } from './url.js'

/** Each of Spark's connections joins this snapshot, and reads the columns as text, named `c0`, `c1` and so on. */
export async function remoteTable(
  table: ReadTable,
  { columns, connections = 1 }: ScanRequest,
): Promise<Remote> {
  const { from, storage, readers } = table
  const { server, driver } = readers.first
  const { host = '', port, database = '', user = '', ssl } = server.login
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
      password: sentPassword(driver),
      ...(ssl ? tlsOptions(server.keywords) : { sslmode: 'disable' }),
      ...(server.keywords.options && { options: server.keywords.options }),
      // A prepared statement would outlive its transaction.
      ...(server.isPooled && { prepareThreshold: '0' }),
      ApplicationName: 'vitest-cdc spark',
      dbtable: `(SELECT ${selected.join(', ')} FROM ${from}) texts`,
      sessionInitStatement: `${beginReading(server, ...textSettings)}; SET TRANSACTION SNAPSHOT ${quoteText(await exportSnapshot(readers.first))}`,
      // Without it the driver holds a whole slice in memory.
      fetchsize: '5000',
    },
  }
}

/** The JDBC driver knows these by libpq's names. */
function tlsOptions(keywords: Keywords): Record<string, string> {
  const files = (['sslrootcert', 'sslcert', 'sslkey'] as const).map((name) => [name, tlsFile(keywords, name)])
  const sslmode = sslmodeOf(keywords)
  const usesJavaAuthorities = sslmode === 'verify-full' && !tlsFile(keywords, 'sslrootcert')
  return {
    ...Object.fromEntries(files.filter(([, file]) => file)),
    sslmode: sslmode.startsWith('verify') ? sslmode : 'require',
    ...(usesJavaAuthorities && { sslfactory: 'org.postgresql.ssl.DefaultJavaSSLFactory' }),
  }
}
