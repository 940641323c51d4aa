import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { readAvroContainer } from '../../../src/formats/avro/container.js'
import { datumReader } from '../../../src/formats/avro/datum.js'
import { parseLogFile } from '../../../src/stores/lake/hudi/log-blocks.js'
import { avroRecords, deleteRecords } from '../../../src/stores/lake/hudi/log-records.js'
import { dataBlock, deleteBlock, hudiFolder, logBlock } from '../hudi/hudi-folder.js'
import { expectDamageNamed, overwritten, seed, torn } from './damage.js'
import { avroFile } from './folders.js'

const holds = (property, numRuns = 200) => fc.assert(property, { seed, numRuns })

/** A parser may refuse damaged bytes, but never for lack of memory, and never make much of them. */
function expectContained(parse, bytes) {
  try {
    expect(
      JSON.stringify(parse(), (_, value) => (typeof value === 'bigint' ? 0 : value)).length,
    ).toBeLessThan(100 * bytes.length)
  } catch (error) {
    if (error.name === 'AssertionError' || /Invalid (array|string) length|allocation/.test(error.message))
      throw error
  }
}

describe("Hudi's log files", () => {
  const block = fc.record({
    instant: fc.string({ unit: 'grapheme' }),
    content: fc.oneof(fc.uint8Array(), fc.constant('#HUDI#')).map((bytes) => Buffer.from(bytes)),
  })
  const blocks = fc.array(block, { minLength: 1, maxLength: 4 })
  const written = (list) =>
    Buffer.concat(list.map(({ instant, content }) => logBlock(3, { 0: instant }, content)))
  const parsed = (bytes) =>
    parseLogFile(bytes).blocks.map(({ header, content }) => ({ instant: header.instant, content }))

  test('give back their blocks', () => {
    holds(fc.property(blocks, (list) => void expect(parsed(written(list))).toEqual(list)))
  })

  test('give the whole blocks around a torn one, and tell where that is', () => {
    const part = block.chain((one) => torn(written([one])))
    holds(
      fc.property(blocks, part, blocks, (before, middle, after) => {
        const bytes = Buffer.concat([written(before), middle, written(after)])
        expect(parsed(bytes)).toEqual([...before, ...after])
        expect(parseLogFile(bytes).torn[0].offset).toBe(written(before).length)
      }),
    )
  })

  test('never lose a damaged block without telling', () => {
    const damaged = blocks.chain((list) => fc.tuple(fc.constant(list), overwritten(written(list))))
    holds(
      fc.property(damaged, ([list, bytes]) => {
        const found = parseLogFile(bytes)
        expect(found.torn.length === 0).toBe(found.blocks.length === list.length)
      }),
    )
  })

  const [data, deletes] = parseLogFile(
    Buffer.concat([dataBlock(1, { 1: 'a', 2: 'b' }), deleteBlock(1, [1, 2])]),
  ).blocks
  const readRecord = datumReader(data.header.schema)

  test.for([
    ['records', data.content, (bytes) => [...avroRecords(bytes, readRecord)]],
    ['deletes', deletes.content, (bytes) => deleteRecords(bytes, [])],
  ])('refuse torn %s, and contain damaged ones', ([, content, parse]) => {
    expect(parse(content)).toHaveLength(2)
    holds(fc.property(torn(content), (bytes) => void expect(() => parse(bytes)).toThrow()))
    holds(fc.property(overwritten(content), (bytes) => expectContained(() => parse(bytes), bytes)))
  })
})

describe.for(['null', 'deflate'])('Avro files with the codec %s', (codec) => {
  const fields = [
    { name: 'text', type: ['null', 'string'] },
    { name: 'counts', type: { type: 'map', values: { type: 'array', items: 'int' } } },
  ]
  const schema = { type: 'record', name: 'Row', fields }
  const row = fc.record({
    text: fc.option(fc.string({ unit: 'grapheme' })),
    counts: fc.dictionary(fc.constantFrom('a', 'b', ''), fc.array(fc.integer())),
  })
  const rows = fc.sample(row, { seed, numRuns: 10 })

  test('give back their records, across blocks', async () => {
    await holds(
      fc.asyncProperty(fc.array(row, { minLength: 1 }), async (records) => {
        expect(readAvroContainer(await avroFile(schema, records, { codec, blockSize: 256 }))).toEqual(records)
      }),
      30,
    )
  })

  test('give no record when torn, and contain damage', async () => {
    const file = await avroFile(schema, rows, { codec })
    holds(
      fc.property(torn(file), (bytes) => {
        // Cut just after its header, it is a whole file of no records.
        expect(() => readAvroContainer(bytes)[0].text).toThrow()
      }),
    )
    holds(fc.property(overwritten(file), (bytes) => expectContained(() => readAvroContainer(bytes), bytes)))
  })
})

test('an Avro long keeps all 64 bits', () => {
  expect(datumReader('"long"')(Buffer.from('ffffffffffffffffff01', 'hex')).value).toBe(-(2n ** 63n))
})

test.for([/\.parquet$/, /\.log\./, /\.deltacommit$/])(
  "a Hudi table's damaged %s is named",
  async (pattern) => {
    const hudi = hudiFolder()
    await hudi.write('a', 1, { 1: 'one', 2: 'two' })
    hudi.commit(2, [hudi.log('a', 2, dataBlock(2, { 1: 'logged' }), deleteBlock(2, [2]))], {
      action: 'deltacommit',
    })
    await expectDamageNamed(hudi.folder, pattern)
  },
)
