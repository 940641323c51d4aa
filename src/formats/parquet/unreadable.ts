import { createReadStream } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { CdcError, messageOf } from '../../model/errors.js'
import { fileDamaged, firstLine, type LocalFile, parquetName } from '../files.js'

/** By the first bytes of a file. */
const otherFormats: [RegExp, string][] = [
  [/^ORC/, 'ORC'],
  [/^Obj/, 'Avro'],
  [/^SEQ/, 'a Hadoop sequence file'],
  [/^ARRO/, 'Arrow'],
]

/** DuckDB's words for a sound file that it cannot decode, and ours. */
const limits: [RegExp, string][] = [
  [/compression codec "(\w+)"/, 'the Parquet codec $1'],
  [/is encrypted/, 'Parquet encryption'],
  [/(\w+) encoding is only supported/, "the Parquet encoding $1, for this column's type,"],
  [/Invalid TIME value/, 'a time outside a day, as fastparquet stores a duration,'],
  [/Could not convert Timestamp/, 'a timestamp over 290,000 years away'],
  [/at least one non-root column/, 'a Parquet file without columns'],
  [/^Not implemented Error: (.*?)\.?$/m, "what DuckDB reports as '$1'"],
]

/** Says why DuckDB failed on a file: it is in another format, uses what DuckDB lacks, or is damaged. */
export async function unreadable({ address, file }: LocalFile, error: unknown): Promise<CdcError> {
  const refusal = (reason: string) => new CdcError(`Cannot read ${address}: ${reason}`, { cause: error })
  const start = (await buffer(createReadStream(file, { end: 3 }))).toString('latin1')
  if (start === '') return refusal('it is empty. Remove it, or write it again if it should hold rows.')
  const format = otherFormats.find(([magic]) => magic.test(start))?.[1]
  if (format || !(start.startsWith('PAR') || parquetName.test(address))) {
    return refusal(`it is ${format ?? 'not Parquet'}, and only Parquet files are supported.`)
  }

  const message = messageOf(error).replaceAll(file, address)
  for (const [words, what] of limits) {
    const match = words.exec(message)
    if (match) return refusal(`${what.replace('$1', () => match[1] ?? '')} is not supported.`)
  }
  // DuckDB says no more than this of a number that it does not know in a header.
  if (message.includes('TProtocolException: Invalid data')) {
    return refusal(
      `${firstLine(message)}. It has a codec or an encoding that is not supported, or is damaged.`,
    )
  }
  return fileDamaged(address, message)
}
