import type { Transaction } from '../model/changes.js'
import { messageOf } from '../model/errors.js'
import type { PostgresCatalog, PostgresClient, PostgresTable } from '../stores/postgres/catalog.js'
import { assertGenerators, changeMaker, type MutateOptions, openSession, seededFaker } from './mutate.js'
import { Obstacle, type Op } from './obstacle.js'
import type { Ownership } from './ownership.js'
import { sqlState, writeRecorded } from './transactions.js'

export type ExerciseOptions = Pick<MutateOptions, 'inserts' | 'updates' | 'deletes' | 'columns'>

export interface Exercise {
  /** With the changes to other tables: new parents, cascades, and what triggers wrote. */
  transactions: Transaction[]
  /** The kinds of change that were asked for, and of which none could be made. */
  skipped: { op: Op; reason: string; advice: string }[]
  /** The kinds that Postgres refuses because the table is published without a replica identity. */
  refused: Op[]
}

/** Makes as many of the changes as the table admits, where `mutate` makes all or none. */
export async function exercise(
  db: PostgresCatalog,
  table: PostgresTable,
  options: ExerciseOptions,
  context: Ownership & { seed: number },
): Promise<Exercise> {
  await assertGenerators(table, options.columns)
  const faker = await seededFaker(context.seed)
  let outcome: Omit<Exercise, 'transactions'> = { skipped: [], refused: [] }
  const work = async (client: PostgresClient) => {
    outcome = { skipped: [], refused: [] }
    const make = await changeMaker(openSession(client, faker), table, options.columns)
    for (const op of ['insert', 'update', 'delete'] as const) {
      for (let index = 0; index < (options[`${op}s`] ?? 0); index++) {
        await client.query('SAVEPOINT step')
        try {
          await make({ op, index })
        } catch (error) {
          await client.query('ROLLBACK TO step')
          if (sqlState(error) === '55000') outcome.refused.push(op)
          else if (index === 0) {
            const reason = error instanceof Obstacle ? error.reason : messageOf(error)
            outcome.skipped.push({ op, reason, advice: `Set tables.${table.name}.generate.` })
          }
          break
        }
      }
    }
  }
  const { transactions } = await writeRecorded(db, table, [work], context)
  return { transactions, ...outcome }
}
