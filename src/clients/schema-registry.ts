import { CdcError } from '../model/errors.js'
import { jsonIn, type RestAddress, restRequest } from './http.js'

export type RegistryAddress = RestAddress

export interface RegisteredSchema {
  schema: string
  /** Absent for Avro. */
  schemaType?: string
  references?: unknown[]
}

/** Asks a registry that speaks Confluent's API. */
export async function fetchSchema(address: RegistryAddress, id: number): Promise<RegisteredSchema> {
  const request = { path: `schemas/ids/${id}`, signal: AbortSignal.timeout(10_000) }
  const { status, text } = await restRequest(address, 'the schema registry', request)
  const registry = `schema registry at ${new URL(address.url).origin}`
  if (status === 401 || status === 403) {
    throw new CdcError(`The ${registry} refused the login. Check its username and password.`)
  }
  const answer = Object(jsonIn(text))
  if (status === 200 && typeof answer.schema === 'string') return answer
  throw new CdcError(
    `The ${registry} gave no schema ${id} (HTTP status ${status}). Check that it is the connector's registry.`,
  )
}
