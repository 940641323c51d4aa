import { connect } from 'node:net'
import type { Port } from '../service.js'

export async function answersHttp({ outside }: Port, path: string): Promise<boolean> {
  const response = await fetch(new URL(path, `http://${outside}`), { signal: AbortSignal.timeout(5000) })
  await response.body?.cancel()
  return response.ok
}

/** An engine's proxy accepts at once, and hangs up if nothing listens behind it. So the connection must last. */
export async function acceptsConnections(port: Port): Promise<boolean> {
  return (await exchange(port, Buffer.alloc(0), 250)) !== 'hung up'
}

export async function repliesTo(port: Port, request: Buffer): Promise<boolean> {
  return (await exchange(port, request, 5000)) === 'replied'
}

function exchange({ outside }: Port, request: Buffer, timeoutMs: number) {
  const { hostname, port } = new URL(`tcp://${outside}`)
  const socket = connect(Number(port), hostname)
  return new Promise<'replied' | 'silent' | 'hung up'>((resolve) => {
    socket.once('connect', () => socket.setTimeout(timeoutMs, () => resolve('silent')).write(request))
    socket.once('data', () => resolve('replied'))
    socket.on('error', () => {}).once('close', () => resolve('hung up'))
  }).finally(() => socket.destroy())
}
