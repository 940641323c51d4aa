import { type DatumReader, datumReader, recordSchema } from '../../../formats/avro/datum.js'
import { type Scalar, scalarText } from '../../../formats/avro/values.js'
import type { Column } from '../../../model/schema.js'
import { cursorOver } from './log-blocks.js'

function readWhole<T>(read: DatumReader<T>, bytes: Buffer): T {
  const { value, end } = read(bytes)
  if (end !== bytes.length) throw new Error('a record in a log block has bytes left over')
  return value
}

/** An Avro block holds a version, a count, and each record after its length. */
export function* avroRecords<T>(content: Buffer, read: DatumReader<T>): Iterable<T> {
  const cursor = cursorOver(content)
  cursor.int()
  for (let count = cursor.int(); count > 0; count--) yield readWhole(read, cursor.sized())
  if (cursor.read() !== content.length) throw new Error('a log block has more records than it counts')
}

export interface Delete {
  key: string
  /** As text, one for each ordering column. Without them, the delete applies to any version of the row. */
  ordering?: string[]
}

/** A union's branch, under the name of its record. */
type Wrapped = Record<string, { value: Scalar; items?: (Wrapped | null)[] | null }>
type StoredDelete = { key: string | null; ordering: Wrapped | null }

/** In the order of Hudi's `HoodieDeleteRecordList`, whose schema is not stored with it. */
const wrappers = {
  Boolean: 'boolean',
  Int: 'int',
  Long: 'long',
  Float: 'float',
  Double: 'double',
  Bytes: 'bytes',
  String: 'string',
  Date: 'int',
  Decimal: 'bytes',
  Time: 'long',
  Timestamp: 'long',
}
const anyWrapper = ['null', ...Object.keys(wrappers), recordSchema('LocalDate', { value: 'int' })]
const deleteList = JSON.stringify({
  type: 'array',
  items: recordSchema('Delete', {
    key: ['null', 'string'],
    partition: ['null', 'string'],
    ordering: [
      'null',
      ...Object.entries(wrappers).map(([name, value]) => recordSchema(name, { value })),
      recordSchema('Several', { items: ['null', { type: 'array', items: anyWrapper }] }),
    ],
  }),
})
const decimalWrapperScale = 15
let readDeletes: DatumReader<StoredDelete[]> | undefined

/** Earlier versions of the block, from before Hudi 0.14, hold Java objects serialised by Kryo. */
export const isKryoDeleteBlock = (content: Buffer) => [1, 2].includes(cursorOver(content).int())

export function deleteRecords(content: Buffer, ordering: Column[]): Delete[] {
  const cursor = cursorOver(content)
  const version = cursor.int()
  if (version !== 3) throw new Error(`a delete block has the unknown version ${version}`)
  readDeletes ??= datumReader(deleteList)
  return readWhole(readDeletes, cursor.sized()).map(({ key, ordering: wrapped }) => {
    if (key === null) throw new Error('a delete has no key')
    // The integer 0 stands for no ordering value. SQL's DELETE writes it.
    const values = wrapped?.Int?.value === 0 ? [] : (wrapped?.Several?.items ?? [wrapped])
    const texts = ordering.flatMap((column, index) => orderingText(values[index], column) ?? [])
    return { key, ordering: texts.length === ordering.length ? texts : undefined }
  })
}

function orderingText(wrapped: Wrapped | null | undefined, { type }: Column): string | undefined {
  const [wrapper, held] = Object.entries(wrapped ?? {})[0] ?? []
  if (held?.value === undefined) return undefined
  // These wrappers have units of their own. The others hold the value as the column stores it.
  if (wrapper === 'Decimal') return scalarText(held.value, { kind: 'decimal', scale: decimalWrapperScale })
  const inMicros = (wrapper === 'Timestamp' || wrapper === 'Time') && 'zoned' in type
  return scalarText(held.value, inMicros ? { ...type, precision: 6 } : type)
}
