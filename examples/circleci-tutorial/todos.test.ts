import { randomBytes } from 'node:crypto'
import { test } from 'vitest-cdc'

test('the seed rows reach the lake', async ({ db, lake, expect }) => {
  await expect(db.table('todos')).toBeReplicatedTo(lake)
})

test('an insert, an update and a delete reach the lake', async ({ db, lake, expect }) => {
  const changes = await db.capture(() =>
    db.query(`
      INSERT INTO todos (title) VALUES ('Buy stamps');
      UPDATE todos SET completed = true WHERE id = 2;
      DELETE FROM todos WHERE id = 1`),
  )
  await expect(changes).toBePropagatedTo(lake)
})

// The last two fail on the tutorial's pipeline, and pass on the mended one.

test('ticking off a todo keeps its long description', async ({ db, lake, expect }) => {
  // Text that does not compress, so that Postgres stores it outside the row.
  const description = randomBytes(1600).toString('hex')
  await db.query('UPDATE todos SET description = $1 WHERE id = 3', [description])
  const changes = await db.capture(() => db.query('UPDATE todos SET completed = true WHERE id = 3'))
  await expect(changes).toBePropagatedTo(lake)
})

test('NULL stays NULL', async ({ db, lake, expect }) => {
  const changes = await db.capture(() => db.query('UPDATE todos SET completed = NULL WHERE id = 4'))
  await expect(changes).toBePropagatedTo(lake)
})
