import http from 'node:http'
import https from 'node:https'
import { buffer } from 'node:stream/consumers'
import { CdcError, messageOf } from '../model/errors.js'
import { readTls, type TlsFiles } from './tls.js'

/** Node's own client, as `fetch` takes neither a socket file nor a certificate authority. */
export async function httpRequest(
  url: URL,
  options: https.RequestOptions,
  body?: string | Buffer,
): Promise<{ status: number; body: Buffer }> {
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const client = url.protocol === 'https:' ? https : http
    client
      .request(url, { agent: false, ...options }, resolve)
      .on('error', reject)
      .end(body)
  })
  return { status: response.statusCode ?? 0, body: await buffer(response) }
}

/** Undefined for what is not JSON, such as a proxy's error page. */
export function jsonIn(body: string): unknown {
  try {
    return JSON.parse(body)
  } catch {
    return undefined
  }
}

/** A REST API behind basic authentication and TLS, as Kafka Connect and a schema registry are. */
export interface RestAddress {
  url: string
  username?: string
  password?: string
  tls?: TlsFiles
}

/** `path` is below the address's own. `service` names the server when it cannot be reached. */
export async function restRequest(
  { url, username, password = '', tls }: RestAddress,
  service: string,
  { path, body, ...options }: https.RequestOptions & { path: string; body?: string },
): Promise<{ status: number; text: string }> {
  const target = new URL(path, url.endsWith('/') ? url : `${url}/`)
  const access = { ...(username && { auth: `${username}:${password}` }), ...(await readTls(tls)) }
  const response = await httpRequest(target, { ...options, ...access }, body).catch((error: unknown) => {
    throw new CdcError(`Cannot reach ${service} at ${target.origin}: ${messageOf(error)}. Check its address.`)
  })
  return { status: response.status, text: response.body.toString() }
}
