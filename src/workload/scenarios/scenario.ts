import type { TextRow } from '../../stores/postgres/connections.js'
import type { Statements, Subject } from './subject.js'

export interface Stage extends Subject, Statements {
  /** As many as the scenario asked for. None is in the table yet. */
  rows: [TextRow, TextRow, TextRow, ...TextRow[]]
  /** Runs the statements as one transaction. */
  commit(...statements: (string | string[])[]): Promise<void>
  connector: {
    /** Removes it, with its slot and offsets. */
    remove(): Promise<void>
    /** Posts it anew, to snapshot this table alone. */
    post(): Promise<void>
  }
  /** Resolves once the connector streams, with all that was committed before in Kafka. */
  streaming(): Promise<void>
}

export interface Facts {
  subject: Subject
  /** The table was made for this scenario. */
  isOwnTable: boolean
  /** The harness started the stack. */
  isOwnStack: boolean
}

/** A known way to lose data. */
export interface Scenario {
  title: string
  /** How many rows it needs. Default: 3. */
  rows?: number
  /** Why it cannot run here. */
  obstacle?(facts: Facts): string | false
  /** Whether it needs the stack to itself. */
  isExclusive?(facts: Pick<Facts, 'isOwnTable'>): boolean
  /** At each `yield`, and at the end, the pipeline catches up and the lake is checked. */
  run(stage: Stage): AsyncGenerator<void> | Promise<void>
}

export const needsOwnTable = ({ isOwnTable }: Facts) => !isOwnTable && 'it needs a table of its own'
