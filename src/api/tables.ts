import type { Side } from '../checks/pairing/pairs.js'
import type { Row } from '../model/values.js'
import { type LiteralOptions, type LiteralRow, literalTable } from '../stores/literal/literal-table.js'
import type * as stores from '../stores/store.js'
import { withSide } from './sides.js'

/** A table of any store. It can stand on either side of a matcher, and need not exist yet. */
export interface Table {
  readonly name: string
  /** The live rows as they are now, with exact values. It does not wait for the pipeline. */
  rows(): Promise<Row[]>
}

/** The tables of a lake, or of a database that is only read. */
export interface Tables {
  readonly address: string
  table(name: string): Table
  /** Their names. */
  tables(): Promise<string[]>
  /** Ends its connections. A fixture's are ended for you. */
  close(): Promise<void>
}

export function tableHandle(side: Side<stores.Table>): Table {
  return withSide({ name: side.store.name, rows: () => side.store.rows() }, side)
}

export function tablesHandle(side: Side<stores.Catalog>): Tables {
  const { store } = side
  const handle: Tables = {
    address: store.address,
    table: (name) => tableHandle({ ...side, store: store.table(name) }),
    tables: () => store.tables(),
    close: () => store.close(),
  }
  return withSide(handle, side)
}

/** A table of literal rows. A field that a row leaves out is NULL. */
export function rows(literals: readonly LiteralRow[], options?: LiteralOptions): Table {
  return tableHandle({ store: literalTable(literals, options), literal: true })
}
