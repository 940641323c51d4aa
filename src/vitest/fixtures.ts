import { test as base, type TestAPI } from 'vitest'
import { type Database, databaseHandle } from '../api/database.js'
import { type Pipeline, pipelineHandle } from '../api/pipeline.js'
import { type Tables, tablesHandle } from '../api/tables.js'
import { type Harness, openHarness } from '../checks/pairing/source-tables.js'
import { remote } from '../clients/rpc.js'
import { CdcError } from '../model/errors.js'
import { type HostMethods, mapTransforms } from './link.js'
import { currentScope, link } from './scope.js'

export interface CdcFixtures {
  /** The pipeline's source. */
  db: Database
  /** The pipeline's target. */
  lake: Tables
  pipeline: Pipeline
}

export function host(): HostMethods {
  const socket = link()?.socket
  if (socket) return remote<HostMethods>(socket, "Vitest's main process")
  throw new CdcError(
    "The fixtures need the plugin. Add cdc() from 'vitest-cdc/plugin' to `plugins` in the Vitest configuration. " +
      'A project in `test.projects` needs it in its own `plugins`, or `extends: true`.',
  )
}

/** Waits until the running test has the stack to itself. */
export async function alone(): Promise<void> {
  const { test, owner } = currentScope()
  if (!test)
    throw new CdcError('A fault lasts until the end of its test. Make it in a test or in beforeEach.')
  await host().seize(owner)
}

async function connect(): Promise<Harness> {
  const methods = host()
  const { addresses, tables, schemas } = await methods.describe()
  return openHarness({
    addresses,
    schemas,
    barrier: methods,
    faults: {
      inject: (fault, service) => alone().then(() => methods.inject(fault, service)),
      removeConnector: () => alone().then(() => methods.removeConnector()),
      postConnector: (table) => methods.postConnector(table),
      replay: (writer, deadline) => alone().then(() => methods.replay(writer, deadline)),
    },
    tables: mapTransforms(tables, (transform, table, column) =>
      transform === '' ? (row) => methods.transform(table, column, row) : transform,
    ),
  })
}

const forFile = { scope: 'file' } as const

/** Vitest's `test`, with the fixtures `db`, `lake` and `pipeline`. `test.beforeAll` can use them too. */
export const test = base.extend<{ $file: CdcFixtures & { cdcHarness: Harness } }>({
  cdcHarness: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const harness = await connect()
      await use(harness)
      await harness.close()
    },
    forFile,
  ],
  db: [
    ({ cdcHarness }, use) => {
      const { source, access } = cdcHarness.addresses
      const readOnly = access === 'read-only' ? 'set `attach.writable`' : undefined
      const side = { store: cdcHarness.db, sourceOf: cdcHarness }
      return use(databaseHandle(side, { url: source, readOnly, author: currentScope }))
    },
    forFile,
  ],
  lake: [({ cdcHarness }, use) => use(tablesHandle({ store: cdcHarness.lake, lakeOf: cdcHarness })), forFile],
  pipeline: [({ cdcHarness }, use) => use(pipelineHandle(cdcHarness, () => currentScope().latest)), forFile],
}) as unknown as TestAPI<CdcFixtures>
