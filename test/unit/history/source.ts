import { afterAll } from 'vitest'
import { postgres } from '../../../src/vitest/index.js'
import { startPostgres } from '../../support/services.js'

/** A writable database for the test file, without a pipeline. */
export async function testSource() {
  const server = await startPostgres()
  const db = postgres(server.url, { writable: true })
  afterAll(async () => {
    await db.close()
    await server.stop()
  })
  return db
}

/** Nothing is on its way, so one look is enough. */
export const now = { timeout: 1 }
