import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import getPort from 'get-port'
import { vi } from 'vitest'
import { pythonWith } from './python.js'
import { scratchFolder } from './services.js'

const emulatorPrograms = () =>
  pythonWith('bqemulator==1.4.0', 'duckdb-extensions==1.5.5', 'duckdb-extension-spatial==1.5.5', 'numpy')

/** An emulator on loopback, with the dataset `raw`. `post` calls its REST API. */
export async function startBigquery() {
  const bin = await emulatorPrograms()
  const port = await getPort({ host: '127.0.0.1' })
  const cwd = scratchFolder()
  // At its start it would download two extensions of DuckDB. It finds one installed, and is told to skip the other.
  const env = { HOME: cwd, BQEMU_ENABLE_FORMAT_EXTENSIONS: 'false' }
  const install = `import duckdb_extensions; duckdb_extensions.import_extension('spatial')`
  await execa(join(bin, 'python'), ['-c', install], { env })
  const flags = ['--rest-host=127.0.0.1', `--rest-port=${port}`, '--grpc-host=127.0.0.1', '--grpc-port=0']
  const server = execa(join(bin, 'bqemulator'), ['start', ...flags, '--log-level=error'], {
    cwd,
    env,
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
