import type { Faker } from '@faker-js/faker'
import { CdcError, messageOf } from '../model/errors.js'
import { quoteName } from '../model/sql.js'
import type { PostgresClient } from '../stores/postgres/catalog.js'
import type { TextRow } from '../stores/postgres/connections.js'
import { Obstacle, type Op } from './obstacle.js'
import { deriveSeed } from './seed.js'
import { matching, parameters } from './statements.js'
import type { TableRules } from './table-rules.js'
import { sqlState } from './transactions.js'

/** The transaction in which changes are being generated. */
export interface Session {
  client: PostgresClient
  faker: Faker
  rules(sqlName: string): Promise<TableRules>
  /** Rows of parent tables, by the query that found them. */
  parents: Map<string, TextRow[]>
}

/** What the refusals so far say about the next attempt. */
export interface Lessons {
  /** The columns of constraints that have refused several attempts. */
  stubborn: string[]
  /** Columns that have run out of values: all were taken, or were the row's own already. */
  crowded: string[]
}

const mostAttempts = 200
const patience = 6
/** Bad data, a broken constraint, or an exception from a trigger. */
const refusals = /^(?:22|23|P0001)/
const conflicts = ['23505', '23P01']

/**
 * Repeats `attempt` until the database accepts it: no reader of CHECKs knows every rule, but Postgres
 * does. An attempt that gives undefined has changed nothing, and is undone too.
 */
export async function untilAccepted<T>(
  { client, faker, parents }: Session,
  table: TableRules,
  op: Op,
  attempt: (lessons: Lessons) => Promise<T | undefined>,
): Promise<T> {
  const lessons: Lessons = { stubborn: [], crowded: [] }
  const every = table.columns.map(({ name }) => name)
  let refusal: unknown
  for (let count = 1; count <= mostAttempts; count++) {
    let wasIdle = false
    await client.query('SAVEPOINT attempt')
    try {
      const result = await attempt(lessons)
      if (result !== undefined) {
        await client.query('RELEASE attempt')
        return result
      }
      wasIdle = true
    } catch (error) {
      if (error instanceof CdcError || !refusals.test(sqlState(error))) throw error
      refusal = error
    }
    await client.query('ROLLBACK TO attempt; RELEASE attempt')
    // Parents that this attempt made are gone again.
    parents.clear()
    const conflict = refusal !== undefined && conflicts.includes(sqlState(refusal))
    if (count < patience) continue
    const { constraint = '' } = (refusal ?? {}) as { constraint?: string }
    const columns = table.constrained[constraint] ?? every
    lessons.stubborn = [...new Set([...lessons.stubborn, ...columns])]
    if (conflict || wasIdle) lessons.crowded = wasIdle ? every : columns
    if (conflict && count === patience) {
      // The same seed on a table that has its rows already would retrace them all.
      const [rows] = await client.queryText(`SELECT count(*) FROM ${table.sqlName}`)
      faker.seed(deriveSeed(faker.number.int(), String(rows?.count)))
    }
  }
  const reason = refusal ? messageOf(refusal) : 'no row was changed'
  const remedy = op === 'delete' ? 'more inserts' : { give: lessons.stubborn }
  throw new Obstacle(op, table.name, reason, remedy, refusal)
}

export interface SampleRequest {
  select: string
  where?: string
  equal?: TextRow
  lock: 'UPDATE' | 'KEY SHARE'
  limit: number
}

/** Locked rows, in an order that depends on the seed and their keys alone. The table's alias is `own`. */
export async function sampleRows(
  { client, faker }: Session,
  table: TableRules,
  { select, where = 'true', equal = {}, lock, limit }: SampleRequest,
): Promise<TextRow[]> {
  const { values, bind } = parameters()
  const identity = table.key.length > 0 ? table.key.map(quoteName).join(', ') : 'own.*'
  const sql = `SELECT ${select} FROM ${table.sqlName} AS own WHERE ${where} AND ${matching(equal, bind)}
    ORDER BY md5(ROW(${identity})::text || ${bind(faker.string.alpha(8))}) LIMIT ${limit} FOR ${lock}`
  const free = await client.queryText(`${sql} SKIP LOCKED`, values)
  return free.length > 0 ? free : client.queryText(sql, values)
}
