import { CdcError } from '../../model/errors.js'

export interface BigqueryAddress {
  project: string
  dataset?: string
  /** A key file. */
  credentials?: string
  location?: string
  endpoint?: string
  timeout_s?: number
}

// Not `URL`, which would take the colon of a project in a domain (`example.com:name`) for a port's.
const address = /^bigquery:\/\/([\w.:-]+)(?:\/(\w*))?\/?(?:\?(.*))?$/i

export function parseBigqueryUrl(text: string): BigqueryAddress {
  const [, project, dataset, query] = address.exec(text.trim()) ?? []
  if (!project) throw new CdcError('That is not a BigQuery address. Write bigquery://project/dataset.')
  const settings = [...new URLSearchParams(query)].filter(([name]) =>
    ['credentials', 'location', 'endpoint'].includes(name),
  )
  const timeout_s = Number(new URLSearchParams(query).get('timeout_s'))
  return {
    project,
    dataset: dataset || undefined,
    ...Object.fromEntries(settings),
    ...(timeout_s > 0 && { timeout_s }),
  }
}
