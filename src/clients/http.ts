import http from 'node:http'
import https from 'node:https'
import { buffer } from 'node:stream/consumers'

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
