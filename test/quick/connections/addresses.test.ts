import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { located, schemeOf } from '../../../src/clients/address.js'
import { CdcError } from '../../../src/model/errors.js'
import { connectionOf } from '../../../src/monitor/connections.js'
import { openCatalog } from '../../../src/stores/open.js'
import { testFolder } from '../../unit/monitor/runs.js'

const server = { host: '127.0.0.1', port: 6000, database: 'shop', user: 'me', password: "a b+'c" }

test.each([
  ["postgresql://me:a%20b+'c@127.0.0.1:6000/shop/raw", {}],
  [
    "postgres:///shop/raw?host=127.0.0.1&port=6000&user=me&password=a%20b+'c&ssl=true",
    { sslmode: 'verify-full' },
  ],
  [
    "jdbc:postgresql://127.0.0.1:6000/shop?user=me&password=a+b%2B'c&currentSchema=Raw,public&ssl=true",
    { sslmode: 'verify-full' },
  ],
  [
    "jdbc:postgresql://127.0.0.1:6000/shop?user=me&password=a+b%2B'c&currentSchema=raw&ssl=false&socketTimeout=5",
    { timeout_s: 5 },
  ],
  [
    " dbname=shop host = 127.0.0.1\nport=6000 password='a b+\\'c' user=me currentSchema=raw options=-cjit=off",
    { parameters: { options: '-cjit=off' } },
  ],
])('%s', (address, more) => {
  expect(connectionOf(address)).toEqual({
    connection: { type: 'postgres', ...server, ...more },
    schema: 'raw',
  })
})

test.each([
  ['sslMode=VERIFY_IDENTITY', { sslmode: 'verify-full' }],
  ['useSSL=false&socketTimeout=5000&serverTimezone=UTC', { sslmode: 'disable', timeout_s: 5 }],
  ['useSSL=true', {}],
])('jdbc:mysql with %s', (parameters, more) => {
  const { connection } = connectionOf(
    `jdbc:mysql://127.0.0.1:6000/shop?user=me&password=a+b%2B'c&${parameters}`,
  )
  expect(connection).toEqual({ type: 'mysql', ...server, ...more })
})

test.each([
  'postgres:/me:hunter2@127.0.0.1/db',
  'postgres:me:hunter2@127.0.0.1/db',
  'postgres//me:hunter2@127.0.0.1/db',
  'postgres:///me:hunter2@127.0.0.1/db',
  'postgres://me:p@hunter2/x@127.0.0.1/db',
  'postgres://me:hunter2/db',
  'postgress:/me:hunter2@127.0.0.1/db',
  'mysql:/me:hunter2@127.0.0.1/db',
  'mysql://me:1/hunter2@127.0.0.1/db',
  'jdbc:postgresql:db?password=hunter2',
  'jdbc:oracle:thin:me/hunter2@127.0.0.1',
  'jdbc:sqlserver://127.0.0.1;password=hunter2',
  '"postgres://me:hunter2@127.0.0.1/db"',
  "'host=127.0.0.1 password=hunter2'",
  '“postgres://me:hunter2@127.0.0.1/db”',
  'DATABASE_URL=postgres://me:hunter2@127.0.0.1/db',
  'psql postgres://me:hunter2@127.0.0.1/db',
  '//me:hunter2@127.0.0.1/db',
  'me:hunter2@tcp(127.0.0.1)/db',
  'Host=127.0.0.1;Password=hunter2',
  'host=127.0.0.1;password=hunter2',
  "host=127.0.0.1 password='hunter2",
  'host=127.0.0.1 password=my hunter2',
  'host=127.0.0.1 user= password=hunter2',
])('%s is refused, and not shown', async (address) => {
  for (const open of [openCatalog, connectionOf]) {
    const error = await (async () => open(address))().catch((thrown) => thrown)
    expect(error).toBeInstanceOf(CdcError)
    expect(error.message).not.toContain('hunter2')
  }
})

test.each([
  'lake',
  './postgres',
  'mysql/dump',
  'C:\\lake',
  'a b/dt=2024-01-01T00:00',
  '@scope/lake',
  'PART=1/x',
])('%s is a folder', (address) => expect(schemeOf(address)).toBeUndefined())

const root = testFolder()
test("a folder that exists is one, though it is named like libpq's keywords", () => {
  mkdirSync(join(root, 'host=web1'))
  expect(located('host=web1', root)).toBe(join(root, 'host=web1'))
  expect(located('host=web2', root)).toBe('host=web2')
})
