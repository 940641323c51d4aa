import { describe } from 'vitest'
import { test } from 'vitest-cdc'
import { failureOf } from '../support/failure.js'
import { loseUpdate, writeSteadily } from '../support/traffic.js'

describe.concurrent('on the running pipeline', () => {
  test('`live` passes a table that is being written, and finds its lost update', async ({
    db,
    lake,
    expect,
  }) => {
    const table = await db.createTable({ id: 'serial primary key', n: 'int', flag: 'boolean' })
    await db.query(
      `INSERT INTO ${table.name} (n) SELECT 0 FROM generate_series(1, 50); INSERT INTO ${table.name} VALUES (0, 0)`,
    )
    const writer = await writeSteadily(db, table.name)
    try {
      await expect(table).toBeReplicatedTo(lake, { live: true })
      await loseUpdate(db, `UPDATE ${table.name} SET n = 1 WHERE id = 0`)
      const [message] = await Promise.all([
        failureOf(expect(table).toBeReplicatedTo(lake, { live: true })),
        expect(table).toHaveSameKeysAs(lake, { live: true }),
      ])
      expect(message).toMatch(
        /1 of \d+ rows differs\.[\s\S]*in flight[\s\S]*had caught up[\s\S]*id=0 {2}n {2}source 1 {2}target 0/,
      )
    } finally {
      await writer.stop()
    }
  })

  test("a data test of the lake's table waits for the pipeline", async ({ db, lake, expect }) => {
    const table = await db.createTable({ id: 'int primary key', status: 'text' })
    const copy = lake.table(table.name)
    await db.query(`INSERT INTO ${table.name} VALUES (1, 'paid'), (2, 'lost')`)
    expect(await failureOf(expect(copy).toHaveAcceptedValues('status', ['paid']))).toMatch(
      /had caught up[\s\S]*'lost'/,
    )
    await db.query(`DELETE FROM ${table.name} WHERE id = 2`)
    await expect(copy).toHaveAcceptedValues('status', ['paid'])
    await Promise.all([expect(copy).toHaveRowCount(1), expect(table).toHaveSameNullRatesAs(lake)])
  })
})
