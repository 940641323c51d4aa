import type { BigQuery, BigQueryOptions, QueryResultsOptions, TableMetadata } from '@google-cloud/bigquery'
import { CdcError, messageOf, TableNotFoundError } from '../../model/errors.js'
import type { TableSchema } from '../../model/schema.js'
import { parseTableName } from '../../model/table-id.js'
import { explainMissing } from '../aggregates/optional-peer.js'
import { type SessionOptions, selectList } from '../aggregates/session.js'
import { type TextSource, textTable } from '../aggregates/text-table.js'
import type { Catalog } from '../store.js'
import { dialect } from './dialect.js'
import { type Cell, columnOf, postgresText } from './types.js'
import { type BigqueryAddress, parseBigqueryUrl } from './url.js'

interface Place {
  project: string
  dataset: string
  name: string
  address: string
}

const rowsPerPage = 20_000

/** `url` is `bigquery://project/dataset`. A table's name may be `dataset.table`. */
export function openBigquery(url: string): Catalog {
  const parsed = parseBigqueryUrl(url)
  const { project } = parsed
  const address = `bigquery://${project}/${parsed.dataset ?? ''}`
  let client: Promise<BigQuery> | undefined
  const connect = () => {
    client ??= createClient(parsed)
    return client
  }
  const needed = (dataset?: string) => {
    if (dataset) return dataset
    throw new CdcError(
      `${address} names no dataset. Add it to the address, or write the table as dataset.table.`,
    )
  }
  const catalog: Catalog = {
    address,
    schema: parsed.dataset,
    async tables() {
      const dataset = (await connect()).dataset(needed(parsed.dataset))
      const [tables] = await dataset.getTables().catch((error: unknown) => {
        throw new CdcError(`Cannot read ${address}: ${reasonOf(error)}.`)
      })
      return tables.flatMap(({ id, metadata }) => (id && metadata.type === 'TABLE' ? id : [])).sort()
    },
    table(written) {
      const { schema = parsed.dataset, name } = parseTableName(written, '`')
      const dataset = needed(schema)
      const place = { project, dataset, name, address: `bigquery://${project}/${dataset}.${name}` }
      return textTable({ name, schemaName: dataset, catalog, address: place.address }, async (options) =>
        open(await connect(), place, options),
      )
    },
    close: async () => {},
  }
  return catalog
}

async function createClient({
  project,
  credentials,
  location,
  endpoint,
}: BigqueryAddress): Promise<BigQuery> {
  const { BigQuery } = await import('@google-cloud/bigquery').catch(
    explainMissing('@google-cloud/bigquery', 'BigQuery'),
  )
  const options = { projectId: project, location, apiEndpoint: endpoint }
  if (!/^http:/i.test(endpoint ?? '')) return new BigQuery({ ...options, keyFilename: credentials })
  // Without TLS it is an emulator. It gets no token of the user's, and none is looked for.
  const anonymous = { getRequestHeaders: async () => new Headers() } as BigQueryOptions['authClient']
  return new BigQuery({ ...options, authClient: anonymous, autoRetry: false })
}

/** BigQuery has no transaction to hold open, so each query sees the table at a moment of its own. */
async function open(client: BigQuery, place: Place, options: SessionOptions): Promise<TextSource> {
  const sqlName = [place.project, place.dataset, place.name].map(dialect.name).join('.')
  return {
    schema: options.schema ?? (await describe(client, place)),
    dialect,
    async *texts({ outputs, clauses }) {
      const query = `SELECT ${selectList(outputs.map(({ sql }) => sql))} FROM ${sqlName} ${clauses}`
      try {
        const [job] = await client.createQueryJob({
          query,
          jobTimeoutMs: options.timeoutMs && Math.ceil(options.timeoutMs),
        })
        // Left to parse them, the client would turn numbers and times into what cannot hold them.
        let page: QueryResultsOptions | null | undefined = {
          skipParsing: true,
          autoPaginate: false,
          maxResults: rowsPerPage,
        }
        while (page) {
          const [rows, next]: [{ f: Cell[] }[], (QueryResultsOptions | null)?, ...unknown[]] =
            await job.getQueryResults(page)
          for (const { f } of rows)
            yield outputs.map(({ type }, at) => postgresText(f[at] ?? { v: null }, type))
          page = next
        }
      } catch (error) {
        throw new CdcError(`Cannot read ${place.address}: ${reasonOf(error)}.`)
      }
    },
    close: async () => {},
  }
}

async function describe(client: BigQuery, { dataset, name, address }: Place): Promise<TableSchema> {
  try {
    const [{ schema, tableConstraints }]: [TableMetadata, unknown] = await client
      .dataset(dataset)
      .table(name)
      .getMetadata()
    return { columns: (schema?.fields ?? []).map(columnOf), key: tableConstraints?.primaryKey?.columns ?? [] }
  } catch (error) {
    if ((error as { code?: number }).code !== 404)
      throw new CdcError(`Cannot read ${address}: ${reasonOf(error)}.`)
    throw new TableNotFoundError(`There is no table at ${address}. Check its name and its letter case.`)
  }
}

const reasonOf = (error: unknown) => messageOf(error).replace(/\.$/, '')
