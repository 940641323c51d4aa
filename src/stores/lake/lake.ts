import { isAbsolute, posix } from 'node:path'
import { type ObjectStore, openObjectStore, type S3Settings, subStore } from '../../clients/object-store.js'
import { CdcError, TableNotFoundError } from '../../model/errors.js'
import { dotted } from '../../model/table-id.js'
import { liveRows } from '../duckdb/live-rows.js'
import { hudi } from '../hudi/hudi.js'
import { iceberg } from '../iceberg/iceberg.js'
import { plainParquet } from '../parquet/plain.js'
import type { Catalog, Snapshot, Table } from '../store.js'
import { delta } from './delta.js'
import type { LakeFormat } from './format.js'

/** The first that recognises a folder reads it. */
const formats: LakeFormat[] = [hudi, delta, iceberg, plainParquet]

async function formatOf(store: ObjectStore): Promise<LakeFormat | undefined> {
  const layout = await store.children('')
  for (const format of formats) if (await format.recognises(layout, store)) return format
  return undefined
}

function tableIn(store: ObjectStore, name: string): Table {
  let known: { format: LakeFormat; snapshot(): Promise<Snapshot> } | undefined

  async function snapshot(): Promise<Snapshot> {
    const tried = known
    let failure: unknown
    try {
      // Trying the last format first saves a listing.
      if (tried) return await tried.snapshot()
    } catch (error) {
      failure = error
    }
    const format = await formatOf(store)
    if (!format) {
      throw new TableNotFoundError(`There is no Hudi, Iceberg or Parquet table at ${store.address}.`)
    }
    if (format === tried?.format) throw failure
    if (format !== known?.format) known = { format, snapshot: format.open(store) }
    return known.snapshot()
  }

  const table: Table = { name, address: store.address, snapshot, rows: () => liveRows(table) }
  return table
}

/** The tables in a folder or under an S3 prefix. Connects on first use. */
export function openLake(address: string, s3?: S3Settings): Catalog {
  const root = openObjectStore(address, s3)
  const stores = [root]
  const tables = new Map<string, Table>()

  function open(name: string): Table {
    if (name.includes('://') || isAbsolute(name)) {
      const store = openObjectStore(name, s3)
      stores.push(store)
      return tableIn(store, posix.basename(store.address))
    }
    const folders = name.split('/').filter((folder) => folder && folder !== '.')
    if (folders.length === 0 || folders.includes('..')) {
      throw new CdcError(`'${name}' names no table below ${root.address}. Give a name or a whole address.`)
    }
    return tableIn(subStore(root, folders.join('/')), name)
  }

  return {
    address: root.address,
    async tables() {
      const { folders } = await root.children('')
      const found = await Promise.all(folders.map((folder) => formatOf(subStore(root, folder))))
      return folders.filter((_, index) => found[index])
    },
    table(written) {
      const name = typeof written === 'string' ? written : dotted(written)
      const table = tables.get(name) ?? open(name)
      tables.set(name, table)
      return table
    },
    async close() {
      await Promise.all(stores.map((store) => store.close()))
    },
  }
}

export function openLakeTable(address: string, s3?: S3Settings): Table & { close(): Promise<void> } {
  const store = openObjectStore(address, s3)
  return { ...tableIn(store, posix.basename(store.address)), close: store.close }
}

/** Whether the address is one table, and not a lake of them. */
export async function isLakeTable(address: string, s3?: S3Settings): Promise<boolean> {
  const store = openObjectStore(address, s3)
  try {
    return (await formatOf(store)) !== undefined
  } finally {
    await store.close()
  }
}
