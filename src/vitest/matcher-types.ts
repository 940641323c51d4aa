import type {} from 'vitest'
import type { TableHandle, TablesHandle } from '../api/tables.js'
import type { ComparisonOptions } from '../model/comparison.js'

// Without type parameters: Vitest 4 and 5 declare different ones.
declare module 'vitest' {
  interface Matchers {
    /** Schema, row count, key set and every value agree, and no key is there twice. */
    toBeReplicatedTo(target: TableHandle | TablesHandle, options?: ComparisonOptions): Promise<void>
    /** The live row counts agree. */
    toHaveSameRowCountAs(target: TableHandle | TablesHandle, options?: ComparisonOptions): Promise<void>
    /** No key is missing, extra or there twice. */
    toHaveSameKeysAs(target: TableHandle | TablesHandle, options?: ComparisonOptions): Promise<void>
    /** Every column is there, in a type that can hold its values. */
    toHaveSameSchemaAs(target: TableHandle | TablesHandle, options?: ComparisonOptions): Promise<void>
    /** The net effect on each changed key shows in the target. An empty change set is an error. */
    toBePropagatedTo(target: TableHandle | TablesHandle, options?: ComparisonOptions): Promise<void>
  }
}
