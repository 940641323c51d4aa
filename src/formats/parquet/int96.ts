// INT96 holds a day and the nanoseconds in it, which is more than any of DuckDB's timestamps holds. DuckDB gives
// it cut to microseconds, or whole as a struct. Before 1970, pyarrow counts the nanoseconds back from midnight.

import type { Workspace } from '../../clients/duckdb/workspace.js'
import { CdcError, messageOf } from '../../model/errors.js'
import { leavesOf, type ParquetField } from './fields.js'

/** What holds a column that has nanoseconds. `text` is for one that also has years outside 1678 to 2261. */
export type Int96Form = 'nanos' | 'text'

/** Files of one schema. `structs` selects from them, with each INT96 as a struct. */
export interface Int96Source {
  address: string
  structs: string
  columns: (ParquetField & { sql: string })[]
}

/** The form of each INT96 field that has nanoseconds, by its `path`. One form serves all the files. */
export async function int96Forms(
  workspace: Workspace,
  sources: Int96Source[],
): Promise<Map<string, Int96Form>> {
  const [fine, wide] = [new Set<string>(), new Set<string>()]
  for (const { address, structs, columns } of sources) {
    const leaves = columns
      .flatMap((column) => leavesOf(column, column.sql))
      .filter(({ field }) => field.int96)
    if (leaves.length === 0) continue
    const anyHas = (condition: string) =>
      `[${leaves.map(({ some }) => `bool_or(${some((value) => condition.replace('?', () => value))})`)}]`
    const facts = await workspace.connection
      .runAndReadAll(
        `SELECT ${anyHas("epoch_ns((?)['time']) % 1000 <> 0")}, ${anyHas("year((?)['date']) NOT BETWEEN 1678 AND 2261")},
          ${anyHas("year((?)['date']) > 294246")} FROM ${structs}`,
      )
      .catch((error) => {
        // DuckDB takes the day for an unsigned number.
        throw messageOf(error).includes('Information loss on integer cast') ? outOfRange(address) : error
      })
    const [hasNanos, isWide, overflows] = facts.getRowsJS()[0] as boolean[][]
    if (overflows?.includes(true)) throw outOfRange(address)
    leaves.forEach(({ field: { path } }, at) => {
      if (hasNanos?.[at]) fine.add(path)
      if (isWide?.[at]) wide.add(path)
    })
  }
  return new Map([...fine].map((path) => [path, wide.has(path) ? 'text' : 'nanos']))
}

const outOfRange = (address: string) =>
  new CdcError(
    `Cannot read ${address}: INT96 timestamps before 4714 BC or after 294246 AD are not supported.`,
  )

const nanosOf = (struct: string) => `((epoch_ns(${struct}['time']) % 1000 + 1000) % 1000)`

/** A TIMESTAMP, without the last three digits. */
export const microsOf = (struct: string) =>
  `(${struct}['date']::TIMESTAMP + to_microseconds((epoch_ns(${struct}['time']) - ${nanosOf(struct)}) // 1000))`

export function withNanos(micros: string, struct: string, form: Int96Form): string {
  const nanos = nanosOf(struct)
  if (form === 'nanos') return `make_timestamp_ns(epoch_us(${micros}) * 1000 + ${nanos})`
  const year = `printf(if(year(${micros}) BETWEEN 0 AND 9999, '%04d', '%+07d'), year(${micros}))`
  const fraction = `rtrim(rtrim(strftime(${micros}, '.%f') || printf('%03d', ${nanos}), '0'), '.')`
  return `${year} || strftime(${micros}, '-%m-%dT%H:%M:%S') || ${fraction} || 'Z'`
}
