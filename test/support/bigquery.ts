import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import getPort from 'get-port'
import { vi } from 'vitest'
import { pythonWith } from './python.js'
import { scratchFolder } from './services.js'

/** An emulator on loopback, with the dataset `raw`. `post` calls its REST API. */
export async function startBigquery() {
  const bin = await pythonWith('bqemulator==1.4.0')
  const port = await getPort({ host: '127.0.0.1' })
  const cwd = scratchFolder()
  const flags = ['--rest-host=127.0.0.1', `--rest-port=${port}`, '--grpc-host=127.0.0.1', '--grpc-port=0']
  const server = execa(join(bin, 'bqemulator'), ['start', ...flags, '--log-level=error'], {
    cwd,
    all: true,
    reject: false,
    killSignal: 'SIGKILL',
  })
  const endpoint = `http://127.0.0.1:${port}`
  async function post(path, body) {
    const request = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    }
    const response = await fetch(`${endpoint}/bigquery/v2/projects/test-project/${path}`, request)
    const answer = await response.json()
    if (!response.ok || answer.errors) throw new Error(JSON.stringify(answer))
    return answer
  }
  const ready = async () => {
    if (server.exitCode !== null) throw new Error((await server).all)
    return post('datasets', { datasetReference: { datasetId: 'raw' } }).catch(() => false)
  }
  await vi.waitUntil(ready, { timeout: 90_000, interval: 100 })
  return {
    endpoint,
    url: `bigquery://test-project/raw?endpoint=${endpoint}`,
    post,
    query: (query) => post('queries', { query, useLegacySql: false }),
    async stop() {
      server.kill()
      await server
      rmSync(cwd, { recursive: true, force: true })
    },
  }
}
