// What we need of node-postgres and it does not document. test/quick/internals/pg.test.ts holds it to this.
import type { Socket } from 'node:net'
import type { Client, ClientConfig } from 'pg'

type Listener = (chunk: Buffer) => void

/** The socket that the client reads, which under TLS is not the one that it was given. */
export const socketOf = (client: Client) => client.connection.stream as Socket

/** The process id that the server reported at login. */
export const loginPid = (client: Client) => (client as { processID?: number }).processID

/** The client keeps the password in place of the function that gave it, if the server asked for one. */
export const sentPassword = ({ password }: Client) => (typeof password === 'string' ? password : '')

/** pg's client, but it destroys its socket instead of waiting for a dead server to close the other end. */
export async function clientClass(): Promise<new (login?: ClientConfig) => Client> {
  const { default: pg } = await import('pg')
  return class extends pg.Client {
    constructor(login?: ClientConfig) {
      super(login)
      // The query under way reports a lost server too; without a listener, it would end the process.
      this.on('error', () => {})
      const drop = () => socketOf(this).destroy()
      this.connection.on('error', drop)
      this.once('connect', () => socketOf(this).once('finish', drop))
    }
  }
}

/** Sends the server's bytes to `listener` until `restore`. The client sees only those passed to `forward`. */
export function interceptSocket(client: Client, listener: Listener): { forward: Listener; restore(): void } {
  const socket = socketOf(client)
  const parsers = socket.listeners('data') as Listener[]
  socket.on('data', listener)
  for (const parser of parsers) socket.off('data', parser)
  return {
    forward(bytes) {
      for (const parser of parsers) parser(bytes)
    },
    restore() {
      for (const parser of parsers) socket.on('data', parser)
      socket.off('data', listener)
    },
  }
}
