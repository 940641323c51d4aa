import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { DuckDBConnection } from '@duckdb/node-api'

/** A DuckDB database and a scratch folder that last for one read or comparison. */
export interface Workspace {
  readonly connection: DuckDBConnection
  /** An unused, quoted name for a table or view. */
  name(): string
  /** An unused path in the scratch folder. */
  file(): string
}

export async function withWorkspace<T>(use: (workspace: Workspace) => Promise<T>): Promise<T> {
  const { DuckDBInstance } = await import('@duckdb/node-api')
  const folder = await mkdtemp(join(tmpdir(), 'vitest-cdc-scratch-'))
  const instance = await DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    temp_directory: join(folder, 'spill'),
  })
  const connection = await instance.connect()
  let made = 0
  try {
    // Both follow the process's settings otherwise.
    await connection.run(`SET TimeZone = 'UTC'; SET Calendar = 'gregorian'`)
    return await use({ connection, name: () => `"r${++made}"`, file: () => join(folder, `f${++made}`) })
  } finally {
    connection.closeSync()
    instance.closeSync()
    await rm(folder, { recursive: true, force: true })
  }
}
