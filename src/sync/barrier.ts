import type { KafkaClient, Offsets } from '../clients/kafka.js'
import { byDeadline, poll } from '../clients/poll.js'
import type { Settings } from '../config/options.js'
import type { StageReport } from '../model/results.js'
import { qualified, type TableId } from '../model/table-id.js'
import type { PostgresCatalog } from '../stores/postgres/catalog.js'
import { filteredOut, publicationName, slotName } from './connector-settings.js'
import { published } from './publication.js'
import { isBeyond, sharedMarks } from './slot.js'
import { type Look, offsetsText, type TopicEnd, type WriterProbe } from './writer-stage.js'

export interface BarrierRequest {
  tables: TableId[]
  /** Milliseconds since 1970. */
  deadline: number
  /** Stop once the changes are in Kafka. */
  kafkaOnly?: boolean
}

export interface Passage {
  /** Every change that was committed before the request has been through the last stage. */
  passed: boolean
  stages: StageReport[]
  /** In the order of the tables. Without `endOffsets`, the topic does not exist. */
  topics: { table: TableId; topic: string; endOffsets?: Offsets }[]
}

/** Proves a pipeline's progress, and says nothing of whether its rows are right. */
export interface Barrier {
  /** Why there is no barrier to be had for these tables. */
  obstacle(tables: TableId[]): Promise<string | undefined>
  pass(request: BarrierRequest): Promise<Passage>
  /** Why the pipeline does not carry the table. */
  ignores(table: TableId): Promise<string | undefined>
}

export interface WatchedWriter {
  name: string
  carries(table: TableId): boolean
  /** Absent when its progress cannot be seen. */
  probe?: WriterProbe
}

export interface BarrierParts {
  db: PostgresCatalog
  kafka: KafkaClient
  connector: Settings
  /** Throws when the connector has failed. */
  connectorState(): Promise<string>
  topicOf(table: TableId): string
  writers: WatchedWriter[]
  /** Why no marker may be sent. */
  obstacle?: string
  /** Aborts when a service dies or the run ends. */
  signal: AbortSignal
}

export function createBarrier(parts: BarrierParts): Barrier {
  const { db, kafka, connector, writers, signal } = parts
  const slot = slotName(connector)
  const mark = sharedMarks(db, slot)

  async function pass({ tables, deadline, kafkaOnly }: BarrierRequest): Promise<Passage> {
    const passage: Passage = { passed: false, stages: [], topics: [] }
    let marker = ''
    let stateAt = Date.now()
    let state = 'RUNNING'

    async function stage(name: string, look: () => Promise<Look>): Promise<boolean> {
      const started = Date.now()
      let last: Look = { passed: false, detail: 'has not answered' }
      const looking = async () => {
        signal.throwIfAborted()
        last = await look()
        return last
      }
      await byDeadline(
        poll(looking, ({ passed }) => passed, { deadline }),
        deadline,
      )
      passage.stages.push({ stage: name, ...last, ms: Date.now() - started })
      return last.passed
    }

    // A failed connector never moves its slot, so waiting for it would only hide the cause.
    async function stalled(detail: string): Promise<Look> {
      if (Date.now() - stateAt > 500) {
        state = await parts.connectorState()
        stateAt = Date.now()
      }
      return { passed: false, detail: state === 'RUNNING' ? detail : `${detail}; the connector is ${state}` }
    }

    async function marked(): Promise<Look> {
      marker = (await mark())?.marker ?? ''
      return marker ? { passed: true, detail: marker } : stalled(`has no replication slot named ${slot}`)
    }

    async function confirmed(): Promise<Look> {
      // A record carries the position of the commit before it, so only later markers can confirm ours.
      const now = await mark()
      if (!now) return stalled(`has lost its slot, ${slot}`)
      if (isBeyond(now.confirmed, marker)) return { passed: true, detail: now.confirmed }
      const idle = now.active ? '' : ', and is not reading it'
      return stalled(`has confirmed its slot up to ${now.confirmed} of ${marker}${idle}`)
    }

    async function ended(): Promise<Look> {
      const topics = tables.map(async (table) => {
        const topic = parts.topicOf(table)
        return { table, topic, endOffsets: await kafka.endOffsets(topic) }
      })
      passage.topics = await Promise.all(topics)
      return { passed: true, detail: endsText(passage.topics) }
    }

    const inKafka =
      (await stage('Postgres', marked)) &&
      (await stage('Debezium', confirmed)) &&
      (await stage('Kafka', ended))
    if (!inKafka) return passage
    for (const { name, carries, probe } of kafkaOnly ? [] : writers) {
      const ends = passage.topics.filter(hasRecords).filter(({ table }) => carries(table))
      if (probe && ends.length > 0 && !(await stage(name, () => allEnds(ends, probe)))) return passage
    }
    return { ...passage, passed: true }
  }

  return {
    async obstacle(tables) {
      const blind = writers.find(({ probe, carries }) => !probe && tables.some(carries))
      return parts.obstacle ?? (blind && `${blind.name} has no \`progress\``)
    },

    // The death of a service explains more than the refused connection that it causes.
    pass: (request) =>
      pass(request).catch((error: unknown) => {
        throw signal.aborted ? signal.reason : error
      }),

    async ignores(table) {
      const filtered = filteredOut(connector, table)
      if (filtered) return filtered
      const publication = publicationName(connector)
      if (publication && !(await published(db, publication, table))) {
        return `it is not in the publication ${publication}`
      }
      if (writers.length === 0 || writers.some(({ carries }) => carries(table))) return undefined
      return `no writer has ${qualified(table)} in its \`tables\``
    },
  }
}

export function hasRecords(end: Passage['topics'][number]): end is TopicEnd {
  return Object.values(end.endOffsets ?? {}).some((offset) => offset > 0n)
}

function endsText(topics: Passage['topics']): string {
  const [only] = topics
  if (!only || topics.length > 1) return `${topics.filter(hasRecords).length} topics`
  return only.endOffsets ? offsetsText(only.endOffsets) : `no topic ${only.topic}`
}

async function allEnds(ends: TopicEnd[], probe: WriterProbe): Promise<Look> {
  const looks = await Promise.all(ends.map(probe))
  const all = { passed: true, detail: `${ends.length} topics` }
  return looks.find((look) => !look.passed || looks.length === 1) ?? all
}
