// What Postgres's own replication loses. A test that stops the subscription has the stack alone, as for an outage.
import { test as base, postgres } from 'vitest-cdc'
import { failureOf } from '../support/failure.js'

const test = base.extend({
  /** The target, for writing. Taking it gives the test the stack, which is healed afterwards. */
  async subscriber({ pipeline }, use) {
    await pipeline.resume('subscription')
    const db = postgres(pipeline.endpoints.target, { writable: true })
    await use(db)
    await db.close()
  },
})

test('every table arrives, and so do changes', async ({ db, lake, target, pipeline, expect }) => {
  expect(target).toBe(lake)
  expect(pipeline.endpoints.kafka).toBeUndefined()
  await expect(db.table('orders')).toBeReplicatedTo(target)
  await expect(await db.table('orders').mutate({ inserts: 20, updates: 10, deletes: 5 })).toBePropagatedTo(
    target,
  )
})

test('a table that was added without a refresh fails, though both sides are empty', async ({
  db,
  target,
  subscriber,
  expect,
}) => {
  for (const side of [subscriber, db]) await side.query('CREATE TABLE unrefreshed (id int PRIMARY KEY)')
  expect(await failureOf(expect(db.table('unrefreshed')).toBeReplicatedTo(target))).toContain(
    'REFRESH PUBLICATION',
  )
  await db.query('INSERT INTO unrefreshed SELECT generate_series(1, 50000)')
  await subscriber.query('ALTER SUBSCRIPTION vitest_cdc REFRESH PUBLICATION')
  // The slot moves on while the first copy is under way, so this passes only if the copy is waited for.
  await expect(db.table('unrefreshed')).toBeReplicatedTo(target)
})

test('a first copy that keeps failing stops its own table, and no other', async ({
  db,
  target,
  subscriber,
  expect,
}) => {
  const other = await db.createTable('id int primary key')
  for (const side of [subscriber, db])
    await side.query('CREATE TABLE filled (id int PRIMARY KEY); INSERT INTO filled VALUES (1)')
  await subscriber.query('ALTER SUBSCRIPTION vitest_cdc REFRESH PUBLICATION')
  expect(await failureOf(expect(db.table('filled')).toBeReplicatedTo(target))).toContain(
    'a change conflicts with a row',
  )
  await db.query(`INSERT INTO ${other.name} SELECT generate_series(1, 100000)`)
  await expect(other).toBeReplicatedTo(target)
})

test('DDL stops it, until the target has the DDL too', async ({ db, target, subscriber, expect }) => {
  const table = await db.createTable('id int primary key')
  await db.query(`ALTER TABLE ${table.name} ADD note text; INSERT INTO ${table.name} VALUES (1, 'a')`)
  const message = await failureOf(expect(table).toBeReplicatedTo(target))
  expect(message).toMatch(/has stopped: .* is missing replicated column: "note"/)
  expect(message).toContain('A subscription carries no DDL')
  await subscriber.query(`ALTER TABLE ${table.name} ADD note text`)
  await expect(table).toBeReplicatedTo(target)
})

test.for([
  ['a conflict', 'INSERT INTO % VALUES (1)', 'a change conflicts with a row that the target has'],
  ['a constraint', 'ALTER TABLE % ADD CHECK (id > 1)', 'the target refuses a change'],
])('%s stops it', async ([, sql, headline], { db, target, subscriber, expect }) => {
  const table = await db.createTable('id int primary key')
  await subscriber.query(sql.replace('%', table.name))
  const changes = await table.apply([{ insert: { id: 1 } }])
  expect(await failureOf(expect(changes).toBePropagatedTo(target))).toContain(headline)
})

test('a row that was changed on the target is traced to there, with no cause', async ({
  db,
  target,
  subscriber,
  expect,
}) => {
  const table = await db.createTable('id int primary key, v text')
  await expect(await table.apply([{ insert: { id: 1, v: 'a' } }])).toBePropagatedTo(target)
  await subscriber.query(`UPDATE ${table.name} SET v = 'other'`)
  expect(await failureOf(expect(table).toBeReplicatedTo(target))).toContain('First wrong hop: subscription')
  await db.query(`DELETE FROM ${table.name}`)
})

test('a publication without deletes is named', async ({
  db,
  target,
  subscriber: _,
  expect,
  onTestFinished,
}) => {
  const table = await db.createTable('id int primary key')
  await db.query("ALTER PUBLICATION vitest_cdc SET (publish = 'insert, update')")
  onTestFinished(() =>
    db.query("ALTER PUBLICATION vitest_cdc SET (publish = 'insert, update, delete, truncate')"),
  )
  await db.query(`INSERT INTO ${table.name} VALUES (1); DELETE FROM ${table.name}`)
  expect(await failureOf(expect(table).toBeReplicatedTo(target))).toContain('does not publish deletes')
})

test.for(['postgres', 'target', 'subscription'])(
  'it converges after %s is killed',
  async (service, { db, target, pipeline, expect }) => {
    const table = await db.createTable('id int primary key')
    await db.query(`INSERT INTO ${table.name} SELECT generate_series(1, 20000)`)
    await pipeline.kill(service)
    await pipeline.restart(service)
    await db.query(`DELETE FROM ${table.name} WHERE id % 7 = 0`)
    await expect(table).toBeReplicatedTo(target)
  },
)

test('a paused subscription is lagging', async ({ db, target, pipeline, expect }) => {
  const table = await db.createTable('id int primary key')
  await pipeline.pause('subscription')
  const changes = await table.apply([{ insert: { id: 1 } }])
  expect(await failureOf(expect(changes).toBePropagatedTo(target, { timeout: 800 }))).toMatch(
    /lagging: .*subscription is disabled/,
  )
  await pipeline.resume('subscription')
  await expect(changes).toBePropagatedTo(target)
})

test('the barrier is never early while others write', async ({ db, target, pipeline, expect }) => {
  const [table, busy] = [await db.createTable('id int primary key'), await db.createTable('id int')]
  for (let id = 1; id <= 100; id++) {
    const noise = db.query(`INSERT INTO ${busy.name} SELECT generate_series(1, 200)`)
    await db.query(
      `SET synchronous_commit = ${id % 2 ? 'on' : 'off'}; INSERT INTO ${table.name} VALUES (${id})`,
    )
    await pipeline.sync({ tables: [table] })
    expect(await target.table(table.name).rows()).toHaveLength(id)
    await noise
  }
})
