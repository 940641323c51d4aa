import { connect, createServer } from 'node:net'
import { setTimeout as delay } from 'node:timers/promises'
import { onTestFinished } from 'vitest'

/**
 * Stands before the URL's server until the test ends. `decide` sees each chunk on its way, and may answer
 * 'silence' (that connection passes nothing more, and neither end is told), 'cut', or a pause in milliseconds.
 */
export async function startProxy(url, decide) {
  const behind = new URL(url)
  const sockets = new Set()
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const upstream = connect({ host: behind.hostname, port: behind.port, allowHalfOpen: true, noDelay: true })
    const connection = { isSilent: false }
    async function pass(from, to, toServer) {
      sockets.add(from.on('error', () => {}))
      for await (const chunk of from.iterator({ destroyOnReturn: false })) {
        const fate = connection.isSilent ? 'silence' : await decide({ chunk, toServer, connection })
        if (fate === 'cut') throw new Error('cut')
        if (typeof fate === 'number') await delay(fate)
        if (fate === 'silence') connection.isSilent = true
        else to.write(chunk)
      }
      if (!connection.isSilent) to.end()
    }
    const cut = () => connection.isSilent || [client, upstream].map((socket) => socket.destroy())
    pass(client, upstream, true).catch(cut)
    pass(upstream, client, false).catch(cut)
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  return url.replace(behind.host, `127.0.0.1:${server.address().port}`)
}
