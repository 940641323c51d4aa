import type * as Api from '@duckdb/node-api'
import { exactJson, type Row, type Value } from '../../model/values.js'
import { shortestFloat } from '../../values/decimals.js'
import { isoDate, isoDuration, isoOffset, isoTime, isoTimestamp } from '../../values/iso-8601.js'
import { duckdb } from './library.js'
import type { Workspace } from './workspace.js'

const infiniteDays = 2 ** 31 - 1
const infiniteTicks = 2n ** 63n - 1n

export function toValue(value: Api.DuckDBValue, type: Api.DuckDBType): Value {
  const typeIds = duckdb().DuckDBTypeId
  if (typeof value === 'number' && type.typeId === typeIds.FLOAT) return shortestFloat(value)
  if (value === null || typeof value !== 'object') return value
  switch (type.typeId) {
    case typeIds.BLOB:
      return new Uint8Array((value as Api.DuckDBBlobValue).bytes)
    case typeIds.DATE:
      return date((value as Api.DuckDBDateValue).days)
    case typeIds.TIME:
      return isoTime((value as Api.DuckDBTimeValue).micros, 6)
    case typeIds.TIME_NS:
      return isoTime((value as Api.DuckDBTimeNSValue).nanos, 9)
    case typeIds.TIME_TZ: {
      const { micros, offset } = value as Api.DuckDBTimeTZValue
      return isoTime(micros, 6) + isoOffset(offset)
    }
    case typeIds.TIMESTAMP_S:
      return timestamp((value as Api.DuckDBTimestampSecondsValue).seconds, 0)
    case typeIds.TIMESTAMP_MS:
      return timestamp((value as Api.DuckDBTimestampMillisecondsValue).millis, 3)
    case typeIds.TIMESTAMP:
      return timestamp((value as Api.DuckDBTimestampValue).micros, 6)
    case typeIds.TIMESTAMP_NS:
      return timestamp((value as Api.DuckDBTimestampNanosecondsValue).nanos, 9)
    case typeIds.TIMESTAMP_TZ:
      return timestamp((value as Api.DuckDBTimestampTZValue).micros, 6, 'Z')
    case typeIds.TIMESTAMP_TZ_NS:
      return timestamp((value as Api.DuckDBTimestampTZNanosecondsValue).nanos, 9, 'Z')
    case typeIds.INTERVAL: {
      const { months, days, micros } = value as Api.DuckDBIntervalValue
      return isoDuration(months, days, micros)
    }
    case typeIds.LIST:
    case typeIds.ARRAY:
      return (value as Api.DuckDBListValue).items.map((item) => toValue(item, type.valueType))
    case typeIds.STRUCT: {
      const { entries } = value as Api.DuckDBStructValue
      return Object.fromEntries(
        type.entryNames.map((name) => [name, toValue(entries[name] ?? null, type.typeForEntry(name))]),
      )
    }
    case typeIds.MAP:
      return Object.fromEntries(
        (value as Api.DuckDBMapValue).entries.map((entry) => {
          const key = toValue(entry.key, type.keyType)
          return [typeof key === 'string' ? key : exactJson(key), toValue(entry.value, type.valueType)]
        }),
      )
    default:
      return value.toString()
  }
}

/** Streams a query's rows. The workspace's connection can run nothing else until they end. */
export async function* queryRows(workspace: Workspace, sql: string): AsyncIterable<Row> {
  const result = await workspace.connection.stream(sql)
  const columns = result.columnTypes().map((type, index) => ({ name: result.columnName(index), type }))
  for await (const rows of result.yieldRows()) {
    for (const row of rows) {
      yield Object.fromEntries(
        columns.map(({ name, type }, index) => [name, toValue(row[index] ?? null, type)]),
      )
    }
  }
}

function date(days: number): string {
  if (Math.abs(days) === infiniteDays) return days > 0 ? 'infinity' : '-infinity'
  return isoDate(days)
}

function timestamp(ticks: bigint, digits: number, zone = ''): string {
  if (ticks === infiniteTicks) return 'infinity'
  if (ticks === -infiniteTicks) return '-infinity'
  return isoTimestamp(ticks, digits) + zone
}
