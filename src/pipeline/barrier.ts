import type { KafkaClient, Offsets } from '../clients/kafka.js'
import type { ObjectStore } from '../clients/object-store.js'
import { recent } from '../clients/poll.js'
import type { StageReport } from '../model/results.js'
import { qualified, type TableId } from '../model/table-id.js'
import { connectorMovement } from './debezium/movement.js'
import { lsnDistance, type Slot } from './postgres/slot.js'
import { awaitStage, type Limits, type Look, type StageWait } from './wait.js'
import { surveyWriter, writerMovement } from './writer/movement.js'
import { lookAtAll, offsetsText, sum, type TopicEnd, type WriterProbe } from './writer/probes.js'

export interface BarrierRequest extends Limits {
  tables: TableId[]
  /** Stop once the changes are in Kafka. */
  kafkaOnly?: boolean
}

export interface Passage {
  /** Every change that was committed before the request has been through the last stage. */
  passed: boolean
  stages: StageReport[]
  /** The request's `patience`, if it is what ran out. */
  stalledFor?: number
  /**
   * In the order of the tables, of which a partitioned one can have several. Without `endOffsets`, the topic
   * does not exist.
   */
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
  slot: Slot
  kafka: Pick<KafkaClient, 'endOffsets' | 'committedEnds'>
  /** Throws when the connector has failed. */
  connectorState(): Promise<string>
  /** Every table of which changes reach Kafka. */
  carried(): Promise<TableId[]>
  topicsOf(table: TableId): Promise<string[]>
  /** Those that the connector fills with changes, and not with heartbeats or markers. */
  dataTopics(): Promise<string[]>
  /** Why some of the table's changes never reach Kafka. */
  captureGap(table: TableId): Promise<string | undefined>
  targetOf(table: TableId): ObjectStore
  writers: WatchedWriter[]
  /** Why no marker may be sent. */
  obstacle(): Promise<string | undefined>
  /** Aborts when a service dies or the run ends. */
  signal: AbortSignal
}

const stateMaxAge = 500
const surveyMaxAge = 4000

export function createBarrier(parts: BarrierParts): Barrier {
  const { slot, kafka, signal } = parts
  const connectorState = recent(parts.connectorState, stateMaxAge)

  async function endsOf(tables: TableId[]): Promise<Passage['topics']> {
    const named = await Promise.all(
      tables.map(async (table) => (await parts.topicsOf(table)).map((topic) => ({ table, topic }))),
    )
    return Promise.all(
      named.flat().map(async (end) => ({ ...end, endOffsets: await kafka.endOffsets(end.topic) })),
    )
  }

  const surveyConnector = recent(async () => {
    const [reading, state, topics] = await Promise.all([slot.reading(), connectorState(), parts.dataTopics()])
    const ends = await Promise.all(topics.map(kafka.endOffsets))
    return { slot: reading, state, records: sum(ends.flatMap((offsets) => Object.values(offsets ?? {}))) }
  }, surveyMaxAge)
  const writers = parts.writers.flatMap(({ name, carries, probe }) => {
    if (!probe) return []
    const carried = async () => (await endsOf((await parts.carried()).filter(carries))).filter(hasRecords)
    const survey = recent(async () => surveyWriter(probe, await carried(), parts.targetOf), surveyMaxAge)
    return [{ name, carries, probe, survey }]
  })

  async function pass({ tables, kafkaOnly, ...limits }: BarrierRequest): Promise<Passage> {
    const started = Date.now()
    const passage: Passage = { passed: false, stages: [], topics: [] }
    let marker = ''
    let highWatermarks: Passage['topics'] | undefined

    async function passes(stage: StageWait): Promise<boolean> {
      const look = () => {
        signal.throwIfAborted()
        return stage.look()
      }
      const { report, isStalled } = await awaitStage({ ...stage, look }, limits)
      passage.stages.push(report)
      if (isStalled) passage.stalledFor = limits.patience
      return report.passed
    }

    // A failed connector never moves its slot, so waiting for it would only hide the cause.
    async function behind(detail: string, remaining?: bigint): Promise<Look> {
      const state = Date.now() - started > stateMaxAge ? await connectorState() : 'RUNNING'
      return {
        passed: false,
        remaining,
        detail: state === 'RUNNING' ? detail : `${detail}; the connector is ${state}`,
      }
    }

    async function marked(): Promise<Look> {
      marker = (await slot.mark())?.marker ?? ''
      return marker ? { passed: true, detail: marker } : behind(`has no replication slot named ${slot.name}`)
    }

    async function confirmed(): Promise<Look> {
      // A record carries the position of the commit before it, so only later markers can confirm ours.
      const now = await slot.mark()
      if (!now) return behind(`has lost its slot, ${slot.name}`)
      const remaining = lsnDistance(now.confirmed, marker)
      if (remaining < 0n) return { passed: true, detail: now.confirmed }
      const idle = now.active ? '' : ', and is not reading it'
      return behind(`has confirmed its slot up to ${now.confirmed} of ${marker}${idle}`, remaining)
    }

    async function ended(): Promise<Look> {
      highWatermarks ??= await endsOf(tables)
      const topics = await Promise.all(
        highWatermarks.map(async (end) => {
          const committed = end.endOffsets && (await kafka.committedEnds(end.topic, end.endOffsets))
          return { ...end, endOffsets: committed }
        }),
      )
      const open = highWatermarks.find(({ endOffsets }, index) => endOffsets && !topics[index]?.endOffsets)
      if (open) return { passed: false, detail: `has a transaction open in ${open.topic}` }
      passage.topics = topics
      return { passed: true, detail: endsText(topics) }
    }

    const inKafka =
      (await passes({ name: 'Postgres', look: marked })) &&
      (await passes({
        name: 'Debezium',
        look: confirmed,
        moved: connectorMovement(surveyConnector, marker),
      })) &&
      (await passes({ name: 'Kafka', look: ended }))
    if (!inKafka) return passage
    for (const { name, carries, probe, survey } of kafkaOnly ? [] : writers) {
      const ends = passage.topics.filter(hasRecords).filter(({ table }) => carries(table))
      const stage = { name, look: () => lookAtAll(probe, ends), moved: writerMovement(survey, probe.runs) }
      if (ends.length > 0 && !(await passes(stage))) return passage
    }
    return { ...passage, passed: true }
  }

  return {
    async obstacle(tables) {
      const blind = parts.writers.find(({ probe, carries }) => !probe && tables.some(carries))
      return (await parts.obstacle()) ?? (blind && `${blind.name} has no \`progress\``)
    },

    // The death of a service explains more than the refused connection that it causes.
    pass: (request) =>
      pass(request).catch((error: unknown) => {
        throw signal.aborted ? signal.reason : error
      }),

    async ignores(table) {
      const gap = await parts.captureGap(table)
      if (gap || parts.writers.length === 0 || parts.writers.some(({ carries }) => carries(table))) return gap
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
