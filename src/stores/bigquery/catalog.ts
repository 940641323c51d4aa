import type {
  BigQuery,
  BigQueryOptions,
  Job,
  QueryResultsOptions,
  TableMetadata,
} from '@google-cloud/bigquery'
import { explainMissing } from '../../clients/optional-peer.js'
import {
  cancelTimeoutMs,
  type Deadlines,
  deadlinesOf,
  isSilence,
  silenceOf,
  within,
} from '../../clients/silence.js'
import { CdcError } from '../../model/errors.js'
import type { TableSchema } from '../../model/schema.js'
import { parseTableName } from '../../model/table-id.js'
import { cannotRead, codeOf, noTableAt, silenceRemedy } from '../faults.js'
import { type SessionOptions, selectList } from '../sql/session.js'
import { type TextSource, textTable } from '../sql/text-table.js'
import type { Catalog } from '../store.js'
import { dialect } from './dialect.js'
import { type ApiValue, columnOf, postgresText } from './types.js'
import { type BigqueryAddress, parseBigqueryUrl } from './url.js'

interface BigqueryPlace {
  project: string
  dataset: string
  name: string
  address: string
  deadlines: Deadlines
}

const rowsPerPage = 20_000

/** `url` is `bigquery://project/dataset`. A table's name may be `dataset.table`. */
export function openBigquery(url: string): Catalog {
  const parsed = parseBigqueryUrl(url)
  const { project } = parsed
  const address = `bigquery://${project}/${parsed.dataset ?? ''}`
  const deadlines = deadlinesOf({ timeout_s: parsed.timeout_s?.toString() })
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
      const [tables] = await within(deadlines.lock, dataset.getTables()).catch((error: unknown) => {
        throw unreadable(address, error)
      })
      return tables.flatMap(({ id, metadata }) => (id && metadata.type === 'TABLE' ? id : [])).sort()
    },
    table(written) {
      const { schema = parsed.dataset, name } = parseTableName(written, '`')
      const dataset = needed(schema)
      const place = { project, dataset, name, deadlines, address: `bigquery://${project}/${dataset}.${name}` }
      return textTable({ name, schemaName: dataset, catalog, address: place.address }, async (options) =>
        open(await connect(), place, options),
      )
    },
    close: async () => {},
  }
  return catalog
}

async function createClient(address: BigqueryAddress): Promise<BigQuery> {
  const { project, credentials, location, endpoint } = address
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
async function open(client: BigQuery, place: BigqueryPlace, options: SessionOptions): Promise<TextSource> {
  const sqlName = [place.project, place.dataset, place.name].map(dialect.name).join('.')
  return {
    schema: options.schema ?? (await describe(client, place)),
    dialect,
    async *texts({ outputs, clauses }) {
      const query = `SELECT ${selectList(outputs.map(({ sql }) => sql))} FROM ${sqlName} ${clauses}`
      const { lock: toAccept, answer } = place.deadlines
      const jobTimeoutMs = Math.ceil(options.timeoutMs ?? answer)
      const started = Date.now()
      let running: Job | undefined
      try {
        const [job] = await within(toAccept, client.createQueryJob({ query, jobTimeoutMs }))
        running = job
        // Left to parse them, the client would turn numbers and times into what cannot hold them.
        let page: QueryResultsOptions | null | undefined = {
          skipParsing: true,
          autoPaginate: false,
          maxResults: rowsPerPage,
        }
        while (page) {
          const [rows, next]: [{ f: ApiValue[] }[], (QueryResultsOptions | null)?, ...unknown[]] =
            await within(answer, job.getQueryResults(page))
          // A job that is not done gives the same page to ask for again. Its time in the queue counts too.
          if (!next || next.pageToken) running = undefined
          else if (Date.now() - started > jobTimeoutMs) throw silenceOf(jobTimeoutMs)
          for (const { f } of rows)
            yield outputs.map(({ type }, at) => postgresText(f[at] ?? { v: null }, type))
          page = next
        }
      } catch (error) {
        if (running) await within(cancelTimeoutMs, running.cancel()).catch(() => {})
        throw unreadable(place.address, error)
      }
    },
    close: async () => {},
  }
}

async function describe(
  client: BigQuery,
  { dataset, name, address, deadlines }: BigqueryPlace,
): Promise<TableSchema> {
  try {
    const [{ schema, tableConstraints }]: [TableMetadata, unknown] = await within(
      deadlines.lock,
      client.dataset(dataset).table(name).getMetadata(),
    )
    return { columns: (schema?.fields ?? []).map(columnOf), key: tableConstraints?.primaryKey?.columns ?? [] }
  } catch (error) {
    throw codeOf(error) === '404' ? noTableAt(address) : unreadable(address, error)
  }
}

const unreadable = (address: string, error: unknown) =>
  cannotRead(address, error, isSilence(error) ? silenceRemedy : undefined)
