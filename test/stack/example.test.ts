import { test } from 'vitest-cdc'

test('todos reach the lake', async ({ db, lake, expect }) => {
  const todos = db.table('todos')
  await expect(todos).toBeReplicatedTo(lake)

  const changes = await todos.mutate({ inserts: 20, updates: 10, deletes: 5 })
  await expect(changes).toBePropagatedTo(lake)
})
