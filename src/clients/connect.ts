import { CdcError, messageOf } from '../model/errors.js'
import { httpRequest, jsonIn } from './http.js'
import { readTls, type TlsFiles } from './tls.js'

export interface ConnectAddress {
  url: string
  username?: string
  password?: string
  tls?: TlsFiles
}

type ConnectorConfig = Record<string, string>

interface Worker {
  state: string
  trace?: string
}

/** Kafka Connect's REST API. */
export interface ConnectClient {
  names(): Promise<string[]>
  config(name: string): Promise<ConnectorConfig>
  create(name: string, config: ConnectorConfig): Promise<void>
  /** Removes it with its offsets, so that another of its name starts from nothing. */
  forget(name: string): Promise<void>
  /** Such as `RUNNING` or `PAUSED`. Throws when the connector or its task has failed. */
  state(name: string): Promise<string>
}

export function connectClient({ url, username, password, tls }: ConnectAddress): ConnectClient {
  const base = new URL(url.endsWith('/') ? url : `${url}/`)

  async function call<T>(method: string, path: string[], body?: unknown): Promise<T> {
    const options = {
      method,
      headers: { 'content-type': 'application/json' },
      signal: AbortSignal.timeout(90_000),
      ...(username && { auth: `${username}:${password ?? ''}` }),
      ...(await readTls(tls)),
    }
    const target = new URL(['connectors', ...path.map(encodeURIComponent)].join('/'), base)
    const response = await httpRequest(target, options, JSON.stringify(body)).catch((error: unknown) => {
      throw new CdcError(`Cannot reach Connect at ${base.origin}: ${messageOf(error)}. Check its address.`)
    })
    const text = response.body.toString()
    if (response.status >= 300) throw new CdcError(refusal(response.status, text, path[0]))
    const answer = jsonIn(text)
    if (text && answer === undefined) {
      throw new CdcError(
        `What answers at ${base.origin} is not Connect, as it sends no JSON. Check its address.`,
      )
    }
    return answer as T
  }

  return {
    names: () => call('GET', []),
    config: (name) => call('GET', [name, 'config']),
    create: (name, config) => call('PUT', [name, 'config'], config),
    async forget(name) {
      await call('PUT', [name, 'stop'])
      await call('DELETE', [name, 'offsets'])
      await call('DELETE', [name])
    },
    async state(name) {
      const { connector, tasks } = await call<{ connector: Worker; tasks: Worker[] }>('GET', [name, 'status'])
      const failed = [connector, ...tasks].find((worker) => worker.state === 'FAILED')
      if (failed) throw new CdcError(`The connector ${name} has failed:\n${causes(failed.trace ?? '')}`)
      return tasks[0]?.state ?? (connector.state === 'RUNNING' ? 'UNASSIGNED' : connector.state)
    },
  }
}

function refusal(status: number, body: string, name: string | undefined): string {
  if (status === 401 || status === 403) return 'Connect refused the login. Check its username and password.'
  if (status === 404) return `Connect has no connector named ${name}. Check the name and Connect's address.`
  const message = String(Object(jsonIn(body)).message ?? `HTTP status ${status}`)
  // It goes on to list every plugin that it has, or to advertise another endpoint.
  const [cause] = message.split(/, available connectors are|\nYou can also find/)
  return `Connect rejected the connector ${name}: ${cause}`
}

/** The messages of a Java stack trace, without its frames. */
function causes(trace: string): string {
  const lines = trace.split('\n').filter((line) => /^\S/.test(line))
  return lines.map((line) => `  | ${line.slice(0, 400)}`).join('\n')
}
