// Scenarios that need several connections, or a protocol of their own.
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { poll } from '../../clients/poll.js'
import { quoteName } from '../../model/sql.js'
import type { Connection } from '../../stores/postgres/connections.js'
import type { Scenario } from './scenario.js'

const csv = (value: string | null = null) => (value === null ? '' : `"${value.replaceAll('"', '""')}"`)

export const sessionScenarios = {
  interleaved_transactions: {
    title: 'interleaved transactions',
    async *run({ rows: [contested, early, late], table: { catalog }, text, commit, insert, write, remove }) {
      await commit(insert(contested))
      yield
      // The insert is written to the log first and commits last, so the highest LSN is not the last change.
      await catalog.withClient((one) =>
        catalog.withClient(async (other) => {
          const [backend] = await other.query('SELECT pg_backend_pid() AS pid')
          await other.query(`BEGIN; ${insert(early)}`)
          await one.query(`BEGIN; ${insert(late)}; ${write(contested, 'doomed')}`)
          const inserting = other.query(insert({ ...contested, [text]: 'survivor' }))
          const blockers = () => one.query('SELECT 1 FROM unnest(pg_blocking_pids($1))', [backend?.pid])
          const deleting = poll(blockers, (found) => found.length > 0, {
            deadline: Date.now() + 10_000,
          }).then(() => one.query(`${remove(contested)}; COMMIT`))
          await Promise.all([inserting, deleting])
          await other.query('COMMIT')
        }),
      )
    },
  },

  bulk_copy: {
    title: 'a bulk COPY, whose rows share positions in the log',
    rows: 500,
    async run({ rows, table, rules }) {
      const { from } = await import('pg-copy-streams')
      // A column that some rows leave to its default is left out for all.
      const names = rules.columns.map(({ name }) => name).filter((name) => rows.every((row) => name in row))
      const lines = rows.map((row) => `${names.map((name) => csv(row[name])).join()}\n`)
      const sql = `COPY ${table.sqlName} (${names.map(quoteName)}) FROM STDIN (FORMAT csv)`
      await table.catalog.withClient((client) =>
        pipeline(Readable.from(lines), (client as Connection).driver.query(from(sql))),
      )
    },
  },

  writes_during_snapshot: {
    title: 'writes during the first snapshot',
    rows: 300,
    whySkipped: ({ isOwnStack }) => !isOwnStack && 'it restarts the capture, and the pipeline is attached',
    isExclusive: () => true,
    async run({ rows, stopCapture, snapshot, commit, insert, write, remove }) {
      const [loaded, arriving] = [rows.slice(0, 200), rows.slice(200)]
      await stopCapture()
      await commit(loaded.map(insert))
      let isStreaming = false
      async function keepWriting() {
        for (let round = 0; !isStreaming; round++) {
          const [changed = rows[0], added] = [loaded[round % 100], arriving[round]]
          // The first hundred are updated again and again, and the second hundred go one by one.
          await commit(
            write(changed, `round ${round}`),
            added ? [insert(added), remove(loaded[100 + round] ?? added)] : [],
            'SELECT pg_sleep(0.01)',
          )
        }
      }
      const starting = snapshot().finally(() => {
        isStreaming = true
      })
      await Promise.all([starting, keepWriting()])
    },
  },
} satisfies Record<string, Scenario>
