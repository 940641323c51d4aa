import getPort from 'get-port'

export const loopback = '127.0.0.1'

export function freeLoopbackPort(): Promise<number> {
  return getPort({ host: loopback, port: candidatePorts() })
}

/** Below the range of outgoing connections, which could take a port before its service binds it. */
function* candidatePorts(): Iterable<number> {
  for (let tried = 0; tried < 100; tried++) yield 15_000 + Math.floor(Math.random() * 17_000)
}
