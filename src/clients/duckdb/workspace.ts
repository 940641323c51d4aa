import { join } from 'node:path'
import type { DuckDBConnection, DuckDBInstance } from '@duckdb/node-api'
import { CdcError } from '../../model/errors.js'
import { quoteText } from '../../model/sql.js'
import { keepByteOrderMarks } from '../internals/duckdb.js'
import { diskFull, scratchFolder } from '../scratch.js'
import { duckdb } from './library.js'

/** What a store knows about the relation that its scan returned. */
interface Scanned {
  rows: number
  /** The columns of `ScanRequest.typed` that did come in their DuckDB types. */
  typed: string[]
  /** The same rows, split as `ScanRequest.parts` asked. */
  parts: string[]
}

/** A DuckDB database and a scratch folder that last for one read or comparison. */
export interface Workspace {
  readonly connection: DuckDBConnection
  readonly scanned: Map<string, Scanned>
  /** An unused, quoted name for a table or view. */
  name(): string
  /** An unused path in the scratch folder. */
  file(): string
  /**
   * A view's files are read by later queries, whose errors seldom say which file was at fault.
   * When the work fails, `inspect` runs, and may throw a better error.
   */
  onFailure(inspect: () => Promise<void>): void
}

async function openDatabase(): Promise<DuckDBInstance> {
  keepByteOrderMarks()
  return duckdb().DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
  })
}

let spare: Promise<DuckDBInstance> | undefined

/** Opens the next workspace's database on another thread, while the caller waits for something else. */
export function prepareWorkspace(): void {
  spare ??= openDatabase()
  // Whoever takes it reports its failure.
  spare.catch(() => {})
}

export async function withWorkspace<T>(use: (workspace: Workspace) => Promise<T>): Promise<T> {
  const opening = spare ?? openDatabase()
  spare = undefined
  const instance = await opening
  const connection = await instance.connect()
  const folder = scratchFolder('scratch')
  const inspections: (() => Promise<void>)[] = []
  let made = 0
  try {
    // The zone and the calendar follow the process's settings otherwise.
    await connection.run(`SET TimeZone = 'UTC'; SET Calendar = 'gregorian';
      SET temp_directory = ${quoteText(join(folder.path, 'spill'))}`)
    return await use({
      connection,
      scanned: new Map(),
      name: () => `"r${++made}"`,
      file: () => join(folder.path, `f${++made}`),
      onFailure: (inspect) => inspections.push(inspect),
    })
  } catch (error) {
    if (error instanceof CdcError) throw error
    const full = diskFull(error)
    if (!full) for (const inspect of inspections) await inspect()
    throw full ?? error
  } finally {
    connection.closeSync()
    instance.closeSync()
    await folder.remove()
  }
}
