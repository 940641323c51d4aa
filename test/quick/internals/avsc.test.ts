import avsc from 'avsc'
import { expect, test } from 'vitest'
import { boundedDecoder } from '../../../src/clients/internals/avsc.js'

const decoderOf = (schema) => boundedDecoder(avsc.Type.forSchema(schema))

test('a value is read from an offset, and says where it ends', () => {
  expect(decoderOf('string')(Buffer.from('?\x04hi?'), 1)).toEqual({ value: 'hi', end: 4 })
})

test('a damaged count is refused before its items are read', () => {
  // Nulls take no bytes, so only the bound on the count can stop this.
  const count = avsc.Type.forSchema('long').toBuffer(1_000_000)
  const bytes = Buffer.concat([count, Buffer.of(0)])
  expect(() => decoderOf({ type: 'array', items: 'null' })(bytes)).toThrow('runs past the end')
})

test('a value that is cut short is refused', () => {
  expect(() => decoderOf('double')(Buffer.of(1, 2))).toThrow('runs past the end')
})
