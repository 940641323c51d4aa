import { once } from 'node:events'
import { connect } from 'node:net'
import type { Port } from '../service.js'

export async function answersHttp({ outside }: Port, path: string): Promise<boolean> {
  const response = await fetch(new URL(path, `http://${outside}`), { signal: AbortSignal.timeout(5000) })
  await response.body?.cancel()
  return response.ok
}

export async function acceptsConnections({ outside }: Port): Promise<boolean> {
  const { hostname, port } = new URL(`tcp://${outside}`)
  const socket = connect(Number(port), hostname)
  await once(socket, 'connect')
  socket.destroy()
  return true
}
