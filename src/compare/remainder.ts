import type { DiffMetrics } from '../model/results.js'
import type { Snapshots } from './pairs.js'

/** What an engine that goes before the join has settled, and what it leaves to the join. */
export interface Remainder {
  engine: 'checksum' | 'spark'
  /** Of the rows that are settled. */
  counts: Partial<DiffMetrics>
  /** The other rows. Undefined when there are none. */
  snapshots?: Snapshots
}
