/**
 * Has the server write a table of `(id serial, n int, flag boolean)` five times a second, until `stop`: an insert,
 * a delete, and updates of three rows, one of which is always the same. Ids below 1 are left alone.
 */
export async function writeSteadily(db, table) {
  const step = `
    INSERT INTO ${table} (n, flag) VALUES (0, true) RETURNING id INTO last;
    UPDATE ${table} SET n = n + 1, flag = NOT flag WHERE id IN (1, 1 + turn * 7919 % last, 1 + turn * 104729 % last);
    DELETE FROM ${table} WHERE id = 2 + turn * 613 % last;`
  const mark = `-- traffic on ${table}`
  const loop = (turns) => `${mark}
    DO $$ DECLARE last int; BEGIN FOR turn IN 1..${turns} LOOP ${step} COMMIT; PERFORM pg_sleep(0.2); END LOOP; END $$`
  await db.query(loop(1))
  const ended = db.query(loop(20_000)).catch((error) => error)
  return {
    async stop() {
      await db.query(`SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query LIKE '${mark}%'`)
      const error = await ended
      if (!/canceling statement/.test(error?.message)) throw error
    },
  }
}

/** Within this one transaction the publication leaves updates out, so Debezium never hears of them. */
export function loseUpdate(db, sql) {
  const publish = (kinds) => `ALTER PUBLICATION dbz_publication SET (publish = '${kinds}')`
  return db.query(
    `${publish('insert, delete, truncate')}; ${sql}; ${publish('insert, update, delete, truncate')}`,
  )
}
