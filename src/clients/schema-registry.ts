import { CdcError, messageOf } from '../model/errors.js'
import { httpRequest, jsonIn } from './http.js'
import { readTls, type TlsFiles } from './tls.js'

export interface RegistryAddress {
  url: string
  username?: string
  password?: string
  tls?: TlsFiles
}

export interface RegisteredSchema {
  schema: string
  /** Absent for Avro. */
  schemaType?: string
  references?: unknown[]
}

/** Asks a registry that speaks Confluent's API. */
export async function fetchSchema(address: RegistryAddress, id: number): Promise<RegisteredSchema> {
  const { url, username, password, tls } = address
  const target = new URL(`schemas/ids/${id}`, url.endsWith('/') ? url : `${url}/`)
  const registry = `schema registry at ${target.origin}`
  const options = {
    signal: AbortSignal.timeout(10_000),
    ...(username && { auth: `${username}:${password ?? ''}` }),
    ...(await readTls(tls)),
  }
  const { status, body } = await httpRequest(target, options).catch((error: unknown) => {
    throw new CdcError(`Cannot reach the ${registry}: ${messageOf(error)}. Check its address.`)
  })
  if (status === 401 || status === 403) {
    throw new CdcError(`The ${registry} refused the login. Check its username and password.`)
  }
  const found = status === 200 ? schemaIn(body) : undefined
  if (found) return found
  throw new CdcError(
    `The ${registry} gave no schema ${id} (HTTP status ${status}). Check that it is the connector's registry.`,
  )
}

function schemaIn(body: Buffer): RegisteredSchema | undefined {
  const answer = Object(jsonIn(body.toString()))
  return typeof answer.schema === 'string' ? answer : undefined
}
