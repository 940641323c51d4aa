import { once } from 'node:events'
import { createServer } from 'node:http'
import avsc from 'avsc'
import { parseEventJson } from '../../src/stores/logs/json.js'

/** A stand-in for Confluent's schema registry: it speaks the one call of its API that a reader makes. */
export async function startRegistry(login?: string) {
  const schemas = []
  const server = createServer(({ url, headers }, response) => {
    const schema = schemas[Number(/^\/schemas\/ids\/(\d+)$/.exec(url)?.[1]) - 1]
    const isAllowed = !login || headers.authorization === `Basic ${btoa(login)}`
    response.statusCode = isAllowed ? (schema ? 200 : 404) : 401
    response.end(JSON.stringify(response.statusCode === 200 ? schema : { error_code: response.statusCode }))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')

  /** The five bytes that go before a record of this schema. */
  function register(entry) {
    const known = schemas.findIndex(({ schema }) => schema === entry.schema)
    const frame = Buffer.alloc(5)
    frame.writeUInt32BE(known < 0 ? schemas.push(entry) : known + 1, 1)
    return frame
  }

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    register,
    /** A message of Connect's JSON converter, with its schema, as the Avro converter would have written it. */
    toAvro(json: Buffer) {
      const { schema, payload } = parseEventJson(json.toString())
      const avro = avroSchema({ ...schema, optional: false }, new Set())
      const body = avsc.Type.forSchema(avro, { typeHook }).toBuffer(avroValue(payload, schema))
      return Buffer.concat([register({ schema: JSON.stringify(avro) }), body])
    },
    stop: () => new Promise((resolve) => server.close(resolve)),
  }
}

const long = avsc.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (value) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value) => typeof value === 'bigint',
  compare: (a, b) => Number(a - b),
})
const typeHook = (part) => (part === 'long' || part.type === 'long' ? long : undefined)

const primitives = { int8: 'int', int16: 'int', int32: 'int', int64: 'long' }

function avroSchema(schema, defined) {
  const { type, name, parameters, optional } = schema
  if (optional) return ['null', avroSchema({ ...schema, optional: false }, defined)]
  const connect = { 'connect.name': name, 'connect.parameters': parameters }
  if (type === 'array') return { type, items: avroSchema(schema.items, defined), ...connect }
  if (type !== 'struct') return { type: primitives[type] ?? type, ...connect }
  if (defined.has(name)) return name
  defined.add(name)
  const fields = schema.fields.map((field) => ({ name: field.field, type: avroSchema(field, defined) }))
  return { type: 'record', name, fields, ...connect }
}

function avroValue(value, { type, fields, items }) {
  if (value === null) return null
  if (type === 'struct') {
    return Object.fromEntries(fields.map((field) => [field.field, avroValue(value[field.field], field)]))
  }
  if (type === 'array') return value.map((item) => avroValue(item, items))
  if (type === 'bytes') return Buffer.from(value, 'base64')
  return /^(int(8|16|32)|float|double)$/.test(type) ? Number(value) : value
}
