import { fetchSchema, type RegistryAddress } from '../../clients/schema-registry.js'
import { datumReader } from '../../formats/avro/datum.js'
import { CdcError } from '../../model/errors.js'
import type { Value } from '../../model/values.js'
import { isRow } from '../../values/json.js'
import { parseEventJson } from './json.js'
import type { ColumnEncodings } from './log.js'
import { type ConnectSchema, connectSchemaOfAvro, encodingsOf } from './spellings.js'

/** A record's key or value, whichever converter wrote it. Bytes are base64, as in JSON. */
export interface Message {
  payload: Value
  spellings: ColumnEncodings
}

/** Undefined for bytes in no format that we know. */
export type MessageReader = (bytes: Buffer) => Promise<Message | undefined>

/** A zero byte, and a schema's id in four more. */
const frameLength = 5
const none: ColumnEncodings = {}

export function messageReader(registry?: RegistryAddress): MessageReader {
  const readers = new Map<number, (body: Buffer) => Message | undefined>()
  const readJson = jsonReader()

  async function readerOf(id: number) {
    if (!registry) {
      throw new CdcError("it is framed for a schema registry. Give the registry's address as `registry`")
    }
    const { schema, schemaType = 'AVRO', references = [] } = await fetchSchema(registry, id)
    if (schemaType === 'AVRO' && references.length === 0) return avroReader(schema)
    const kind = schemaType === 'AVRO' ? 'refers to other schemas' : `is of the type ${schemaType}`
    throw new CdcError(`its schema ${kind}. Only Avro schemas without references can be read`)
  }

  return async (bytes) => {
    if (bytes[0] !== 0 || bytes.length < frameLength) return readJson(bytes.toString())
    const id = bytes.readUInt32BE(1)
    const read = readers.get(id) ?? (await readerOf(id))
    readers.set(id, read)
    return read(bytes.subarray(frameLength))
  }
}

function jsonReader(): (text: string) => Message | undefined {
  const [opening, divider] = ['{"schema":', ',"payload":']
  // The schema is most of a message and seldom changes, so it is parsed once.
  let known = { head: undefined as string | undefined, spellings: none }
  return (text) => {
    if (known.head && text.startsWith(known.head) && text.endsWith('}')) {
      const payload = parseEventJson(text.slice(known.head.length, -1))
      if (payload !== undefined) return { payload, spellings: known.spellings }
    }
    const whole = parseEventJson(text)
    if (whole === undefined) return undefined
    if (!hasSchema(whole)) return { payload: whole, spellings: none }
    const at = text.startsWith(opening) ? text.indexOf(divider) : -1
    known = {
      head: at < 0 ? undefined : text.slice(0, at + divider.length),
      spellings: encodingsOf((whole.schema ?? {}) as ConnectSchema),
    }
    return { payload: whole.payload, spellings: known.spellings }
  }
}

function hasSchema(whole: Value): whole is { schema: Value; payload: Value } {
  if (!isRow(whole) || Object.keys(whole).sort().join() !== 'payload,schema') return false
  return whole.schema === null || isRow(whole.schema)
}

function avroReader(schema: string): (body: Buffer) => Message | undefined {
  const read = datumReader<Value>(schema)
  const spellings = encodingsOf(connectSchemaOfAvro(schema))
  return (body) => {
    const { value, end } = read(body)
    return end === body.length ? { payload: asJson(value), spellings } : undefined
  }
}

function asJson(value: Value): Value {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64')
  if (Array.isArray(value)) return value.map(asJson)
  if (!isRow(value)) return value
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, asJson(field)]))
}
