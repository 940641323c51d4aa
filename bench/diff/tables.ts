import { readFile, stat } from 'node:fs/promises'
import { withWorkspace } from '../../src/clients/duckdb/workspace.js'
import { connectS3 } from '../../src/clients/s3.js'
import { withSnapshot } from '../../src/stores/store.js'
import { localS3 } from '../../test/support/aws.js'

const decimal = { type: 'bytes', logicalType: 'decimal', precision: 12, scale: 2 }
const instant = { type: 'long', logicalType: 'timestamp-micros' }
const created = `timestamptz '2024-01-01' + n * interval '3.000017 s'`

/** Each column of row `n`: its value in Postgres, and its type in DuckDB and in Avro. */
const orders = {
  customer_id: ['(n * 7919 % 1000003)::int', 'INTEGER', 'int'],
  status: [`(ARRAY['new', 'paid', 'shipped', 'returned'])[1 + n * 31 % 97 % 4]`, 'VARCHAR', 'string'],
  amount: ['((n * 104729 % 100000 + cent) / 100.0)::numeric(12,2)', 'DECIMAL(12,2)', decimal],
  paid: ['n % 3 > 0', 'BOOLEAN', 'boolean'],
  note: [`CASE WHEN n % 5 > 0 THEN 'leave at door ' || n * 613 % 100003 END`, 'VARCHAR', 'string'],
  created_at: [created, 'TIMESTAMPTZ', instant],
  updated_at: [`${created} + (n % 86399 * 1000003 + tick) * interval '1 us'`, 'TIMESTAMPTZ', instant],
}
const id = ['n', 'BIGINT', 'long']
const filler = Object.values(orders).slice(0, 6)

export const shapes = {
  orders: { key: { id }, values: orders },
  uuid: { key: { id: ['md5(n::text)::uuid', 'VARCHAR', 'string'] }, values: orders },
  composite: {
    key: {
      shop: [`'shop-' || n % 50`, 'VARCHAR', 'string'],
      code: [`'order-' || n / 50`, 'VARCHAR', 'string'],
    },
    values: orders,
  },
  wide: {
    key: { id },
    values: {
      ...orders,
      ...Object.fromEntries(Array.from({ length: 92 }, (_, at) => [`c${at}`, filler[at % 6]])),
    },
  },
}

export const columnsOf = ({ key, values }) => Object.entries<[string, string, unknown]>({ ...key, ...values })

/**
 * `differing` rows, spread evenly, are in turn missing, extra, a cent off and a microsecond off.
 * The extra ones lie past the source's last key.
 */
export async function createTable(db, name, shape, rows, differing = 0) {
  const before = (n) => `(${n}) * ${differing} / ${rows}`
  const planted = `SELECT n, CASE WHEN ${before('n')} > ${before('n - 1')} THEN ${before('n')} % 4 ELSE -1 END AS kind
    FROM generate_series(1::bigint, ${rows}) n`
  const selected = columnsOf(shape).map(([column, [sql]]) => `${sql} AS ${column}`)
  await db.query(`SET maintenance_work_mem = '1GB'; SET work_mem = '1GB';
    CREATE TABLE ${name} AS SELECT ${selected} FROM (
      SELECT n, (kind = 2)::int AS cent, (kind = 3)::int AS tick FROM (${planted}) p WHERE kind <> 0
      UNION ALL SELECT generate_series(${rows + 1}::bigint, ${rows + differing / 4}), 0, 0) p;
    ALTER TABLE ${name} ADD PRIMARY KEY (${Object.keys(shape.key)})`)
  await db.query(`VACUUM (FREEZE, ANALYZE) ${name}`)
  await db.query('CHECKPOINT')
}

/** As Hudi would write it, far sooner: four gzip files, in no order, with the meta columns. */
export async function writeHudi(table, shape, s3, prefix) {
  const time = '20240101000000000'
  const columns = columnsOf(shape)
  const { client } = await connectS3(localS3(s3))
  const put = (path, Body) => client.putObject({ Bucket: 'lake', Key: `${prefix}/${path}`, Body })
  const stats = await withSnapshot(table, (snapshot) =>
    withWorkspace(async (workspace) => {
      const relation = await snapshot.scan(workspace, {
        columns: columns.map(([name]) => name),
        connections: 2,
      })
      const typed = columns.map(([name, [, type]]) => `${name}::${type} AS ${name}`)
      await workspace.connection.run(`CREATE TABLE rows AS
        SELECT concat_ws(',', ${Object.keys(shape.key)}) AS _hoodie_record_key, ${typed} FROM ${relation}`)
      const written = []
      for (const part of [0, 1, 2, 3]) {
        const fileId = `00000000-0000-0000-0000-00000000000${part}-0`
        const [file, path] = [workspace.file(), `${fileId}_${part}-1-1_${time}.parquet`]
        await workspace.connection.run(`COPY (
          SELECT '${time}' AS _hoodie_commit_time, '${time}_${part}' AS _hoodie_commit_seqno, _hoodie_record_key,
            '' AS _hoodie_partition_path, '${path}' AS _hoodie_file_name, * EXCLUDE (_hoodie_record_key)
          FROM rows WHERE hash(_hoodie_record_key) % 4 = ${part} ORDER BY hash(_hoodie_record_key)
        ) TO '${file}' (FORMAT parquet, COMPRESSION gzip)`)
        await put(path, await readFile(file))
        written.push({ fileId, path, partitionPath: '', fileSizeInBytes: (await stat(file)).size })
      }
      return written
    }),
  )
  const fields = columns.map(([name, [, , type]]) => ({ name, type: ['null', type], default: null }))
  const extraMetadata = { schema: JSON.stringify({ type: 'record', name: 'row', fields }) }
  const properties = {
    name: 'orders',
    version: 6,
    type: 'COPY_ON_WRITE',
    'recordkey.fields': Object.keys(shape.key),
  }
  const lines = Object.entries(properties).map(([name, value]) => `hoodie.table.${name}=${value}\n`)
  await put('.hoodie/hoodie.properties', `${lines.join('')}hoodie.timeline.layout.version=1\n`)
  await put('.hoodie_partition_metadata', `commitTime=${time}\npartitionDepth=0\n`)
  const commit = { partitionToWriteStats: { '': stats }, extraMetadata, operationType: 'BULK_INSERT' }
  await put(`.hoodie/${time}.commit`, JSON.stringify(commit))
  client.destroy()
}
