import { once } from 'node:events'
import { createServer } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import {
  clientClass,
  interceptSocket,
  loginPid,
  sentPassword,
  socketOf,
} from '../../../src/clients/internals/pg.js'

const int = (value) => Buffer.from(Int32Array.of(value).buffer).reverse()
const message = (kind, body) => Buffer.concat([Buffer.from(kind), int(4 + body.length), body])
const ready = message('Z', Buffer.from('I'))
const completed = Buffer.concat([message('C', Buffer.from('SELECT 7\0')), ready])
const loggedIn = Buffer.concat([
  message('R', int(0)),
  message('K', Buffer.concat([int(4242), int(1)])),
  ready,
])

/** Of a server that asks for a password, answers one query, and never closes its end. */
async function connectedClient() {
  const answers = [message('R', int(3)), loggedIn, completed]
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.unref().on('data', () => socket.write(answers.shift() ?? ''))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const login = { host: '127.0.0.1', port: server.address().port, user: 'me', ssl: false }
  const client = new (await clientClass())({ ...login, password: () => 'secret' })
  onTestFinished(() => {
    socketOf(client).destroy()
    server.close()
  })
  await client.connect()
  return client
}

test('the client has the process id and the password of its login', async () => {
  const client = await connectedClient()
  expect([loginPid(client), sentPassword(client)]).toEqual([4242, 'secret'])
})

test('an intercepted answer reaches the client only when it is forwarded', async () => {
  const client = await connectedClient()
  const chunks = []
  const { forward, restore } = interceptSocket(client, (chunk) => chunks.push(chunk))
  const query = client.query('SELECT')
  await once(socketOf(client), 'data')
  restore()
  expect(chunks).toEqual([completed])
  forward(Buffer.concat([message('C', Buffer.from('SELECT 8\0')), ready]))
  expect((await query).rowCount).toBe(8)
})

test('the socket is destroyed when the client has said goodbye', async () => {
  const client = await connectedClient()
  await client.end()
  expect(socketOf(client).destroyed).toBe(true)
})
