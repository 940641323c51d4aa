// What Postgres, Kafka and the lake each hold for the keys that differ.

import { queryRows } from '../../clients/duckdb/values.js'
import { withWorkspace } from '../../clients/duckdb/workspace.js'
import type { KafkaAddress, Offsets } from '../../clients/kafka.js'
import { plainValue, rowWithKey } from '../../compare/history/plain.js'
import type { Settings } from '../../config/options.js'
import { quoteName, quoteText } from '../../model/sql.js'
import { dotted, isSameTable } from '../../model/table-id.js'
import { exactJson, type Row, type Value } from '../../model/values.js'
import { openKafkaLog } from '../../stores/logs/kafka-log.js'
import type { KafkaEvent } from '../../stores/logs/log.js'
import { type PostgresCatalog, toPostgresText } from '../../stores/postgres/catalog.js'
import { listParents } from '../../stores/postgres/describe.js'
import { liveCondition } from '../../stores/sql/delete-markers.js'
import { withSnapshot } from '../../stores/store.js'
import { canonical } from '../../values/canonical.js'
import { publicationsOf } from '../debezium/settings.js'
import { type Published, published } from '../postgres/publication.js'
import type { TraceRequest } from '../stage.js'

/** Where the records are, and who wrote them. */
interface Origin {
  source: PostgresCatalog
  kafka: KafkaAddress
  connector: Settings
}

/** Undefined for a table whose records are not in exactly one topic. */
export type EvidenceOf = (request: TraceRequest) => Promise<Evidence | undefined>

/** One of the lake's live rows for a key. */
export interface StoredRow {
  commit: Value
  partition: Value
  recordKey: Value
  /** Its value in the table's first ordering field. */
  ordering: Value
}

export interface Evidence extends TraceRequest, Origin {
  /** Undefined when the connector uses none. */
  publication?: Published
  /** In order. Their values are plain, and under the source's names. */
  events: KafkaEvent[]
  /** They start at the topic's beginning, so a missing one never came. */
  isWhole: boolean
  ordering?: string
  partitions: string[]
  eventsOf(key: Row): KafkaEvent[]
  copiesOf(key: Row): StoredRow[]
  /** The transaction that last wrote the source's row. */
  writerOf(key: Row): string | undefined
  /** Other tables inherit from it. */
  hasChildren: boolean
  /** The one of them that has a row with this key. */
  childWith(key: Row): string | undefined
}

/** A failure is explained in seconds or not at all. */
const mostRecords = 50_000n
const mostLakeRows = 200_000

export async function gather(request: TraceRequest, origin: Origin): Promise<Evidence | undefined> {
  const { table, schema, keys } = request
  const { source: db, connector } = origin
  const [{ topic = '', endOffsets } = {}, another] = request.position.logEnds ?? []
  if (!endOffsets || another) return undefined
  const keyColumns = schema.columns.filter(({ name }) => schema.key.includes(name))
  const idOf = (row: Row) =>
    exactJson(keyColumns.map(({ name, type }) => canonical(row[name] ?? null, { type })))
  const { sqlName } = db.table(table)
  const hasChildren = (await db.withClient(listParents)).some((parent) => isSameTable(parent, table))

  async function holders(key: Row): Promise<[string, Row[]]> {
    const where = keyColumns.map(({ name }, at) => `${quoteName(name)} = $${at + 1}`).join(' AND ')
    const values = keyColumns.map(({ name, type }) => toPostgresText(key[name], type))
    const child = hasChildren ? `nullif(tableoid, ${quoteText(sqlName)}::regclass)::regclass::text` : 'NULL'
    return [
      idOf(key),
      await db.query(`SELECT xmin::text, ${child} AS child FROM ${sqlName} WHERE ${where}`, values),
    ]
  }

  const [events, lake, publication] = await Promise.all([
    recentEvents(request, { ...origin.kafka, topic }, endOffsets),
    lakeCopies(request, new Set(keys.map(idOf)), idOf),
    published(db, publicationsOf(connector), table),
  ])
  const stored = new Map<string, Row[]>()
  for (const key of keys) stored.set(...(await holders(key)))
  const ids = events.map(({ row }) => idOf(row))
  const partitions = Object.entries(endOffsets).filter(([, end]) => end > 0n)
  return {
    ...request,
    ...origin,
    publication,
    events,
    isWhole: partitions.every(([partition]) =>
      events.some((event) => event.partition === Number(partition) && event.offset === 0n),
    ),
    ordering: lake.ordering,
    partitions: lake.partitions,
    eventsOf(key) {
      const id = idOf(key)
      return events.filter(({ op }, at) => op === 'truncate' || ids[at] === id)
    },
    copiesOf: (key) => lake.copies.get(idOf(key)) ?? [],
    writerOf: (key) => stored.get(idOf(key))?.find(({ child }) => !child)?.xmin as string | undefined,
    hasChildren,
    childWith: (key) => stored.get(idOf(key))?.find(({ child }) => child)?.child as string | undefined,
  }
}

async function recentEvents(
  { table, schema, options }: TraceRequest,
  address: KafkaAddress & { topic: string },
  endOffsets: Offsets,
): Promise<KafkaEvent[]> {
  const ends = Object.entries(endOffsets)
  const from = Object.fromEntries(
    ends.map(([partition, end]) => [partition, end - mostRecords / BigInt(ends.length)]),
  )
  const log = openKafkaLog(address)
  const events = await log.read({ table: dotted(table), from, to: endOffsets })
  return events.map((event) => {
    const row = { ...rowWithKey(event, schema.key) }
    for (const { name, type } of schema.columns) {
      const field = name in row ? name : (options.columns?.[name]?.target ?? name)
      if (field in row) row[name] = plainValue(row[field] ?? null, event.spellings[field], type)
    }
    return { ...event, row }
  })
}

function lakeCopies(
  { target, targetRows, schema, options }: TraceRequest,
  wanted: Set<string>,
  idOf: (row: Row) => string,
) {
  return withSnapshot(target, async ({ provenance, schema: stored }) => {
    const copies = new Map<string, StoredRow[]>()
    const [ordering] = provenance?.ordering ?? []
    const found = { copies, ordering, partitions: provenance?.partitions ?? [] }
    const has = (name: string) => stored.columns.some((column) => column.name === name)
    const key = schema.key.map((name) => options.columns?.[name]?.target ?? name)
    if (!provenance || targetRows > mostLakeRows || !key.every(has)) return found

    const live = liveCondition(stored, options.deleted)
    const { commit, partition, recordKey } = provenance.columns
    const read = [
      ...new Set([...key, ...(ordering && has(ordering) ? [ordering] : []), commit, partition, recordKey]),
    ]
    await withWorkspace(async (workspace) => {
      const relation = await provenance.scan(workspace, { columns: [...new Set([...read, ...live.columns])] })
      for await (const row of queryRows(
        workspace,
        `SELECT ${read.map(quoteName)} FROM ${relation} WHERE ${live.sql}`,
      )) {
        const cell = (name = '') => row[name] ?? null
        const id = idOf(Object.fromEntries(schema.key.map((name, at) => [name, cell(key[at])])))
        if (!wanted.has(id)) continue
        const copy = {
          commit: cell(commit),
          partition: cell(partition),
          recordKey: cell(recordKey),
          ordering: cell(ordering),
        }
        copies.set(id, [...(copies.get(id) ?? []), copy])
      }
    })
    return found
  })
}
