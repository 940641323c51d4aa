import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { deserialize, serialize } from 'node:v8'
import { CdcError, messageOf } from '../model/errors.js'
import { httpRequest } from './http.js'

type Method = (...args: never[]) => Promise<unknown>
type Methods<T> = { [Name in keyof T]: Method }
type Reply = { value: unknown } | { error: string }

/** Offers `methods` to other processes. Whoever can enter the socket's folder can call them. */
export async function serve<T extends Methods<T>>(socket: string, methods: T): Promise<() => void> {
  const server = createServer(async (request, response) => {
    let reply: Buffer
    try {
      const [name, args]: [keyof T, never[]] = deserialize(await buffer(request))
      reply = serialize({ value: await methods[name](...args) } satisfies Reply)
    } catch (error) {
      reply = serialize({ error: messageOf(error) } satisfies Reply)
    }
    response.end(reply)
  })
  await once(server.listen(socket), 'listening')
  return () => server.close().closeAllConnections()
}

/** The methods that `serve` offers at `socketPath`. `who` names their process when it does not answer. */
export function remote<T extends Methods<T>>(socketPath: string, who: string): T {
  const call = async (name: string | symbol, args: unknown[]): Promise<unknown> => {
    const url = new URL('http://localhost')
    const { body } = await httpRequest(url, { socketPath, method: 'POST' }, serialize([name, args])).catch(
      (error: unknown) => {
        throw new CdcError(`${who} has ended (${messageOf(error)}).`)
      },
    )
    const reply: Reply = deserialize(body)
    if ('error' in reply) throw new CdcError(reply.error)
    return reply.value
  }
  return new Proxy({} as T, {
    // With a `then`, it would pass for a promise.
    get: (_, name) => (name === 'then' ? undefined : (...args: unknown[]) => call(name, args)),
  })
}
