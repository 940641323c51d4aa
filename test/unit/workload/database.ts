import { readdirSync, readFileSync } from 'node:fs'
import { afterAll, beforeAll, expect } from 'vitest'
import { exactJson } from '../../../src/model/values.js'
import { openPostgres } from '../../../src/stores/postgres/catalog.js'
import { startPostgres } from '../../support/services.js'

const fixtures = new URL('../../../fixtures/', import.meta.url)

export const fixtureSql = readdirSync(fixtures)
  .filter((name) => name.endsWith('.sql'))
  .map((name) => readFileSync(new URL(name, fixtures), 'utf8'))
  .join('\n')

/** One Postgres for the test file. Each call of the result gives a schema of its own, set up by `sql`. */
export function useSchemas(options?) {
  let server = { url: '', stop: async () => {} }
  const opened = []
  const open = (schema, user?) => {
    const url = user ? server.url.replace(/\/\/.*@/, `//${user}@`) : server.url
    opened.push(openPostgres(`${url}/${schema}`))
    return opened.at(-1)
  }
  beforeAll(async () => {
    server = await startPostgres(undefined, options)
  })
  afterAll(async () => {
    await Promise.all(opened.map((db) => db.close()))
    await server.stop()
  })
  return async (sql = '') => {
    const schema = `schema_${opened.length}`
    const db = open(schema)
    await db.query(`CREATE SCHEMA ${schema}; ${sql}`)
    return Object.assign(db, { url: server.url, reopen: (user?) => open(schema, user) })
  }
}

export const countOps = ({ changes }, table) =>
  ['insert', 'update', 'delete'].map((op) => changes.filter((c) => c.table === table && c.op === op).length)

/** The rows that the changes lead to, in a fixed order. */
export function replay(start, changes) {
  const rows = [...start]
  for (const { op, key, oldKey, before, after } of changes) {
    const old = before ?? oldKey ?? key
    const isOld = (row) => Object.keys(old).every((name) => exactJson(row[name]) === exactJson(old[name]))
    if (op !== 'insert') expect(rows.splice(rows.findIndex(isOld), 1)[0]).toMatchObject(old)
    if (after) rows.push(after)
  }
  return rows.map(exactJson).sort()
}
