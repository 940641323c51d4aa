// A Debezium connector for Postgres. It has passed a position once its slot is confirmed beyond a later marker.
import { connectClient } from '../../clients/connect.js'
import { recent, shared } from '../../clients/poll.js'
import type { ConnectSettings, Settings } from '../../config/options.js'
import { sum, type Topics } from '../kafka/topics.js'
import type { Ends } from '../pipeline.js'
import { type SlotState, slotProgress, slotSql } from '../postgres/slot.js'
import type { Progress, Stage, StageWait } from '../stage.js'
import { captures } from './capture.js'
import { connectorAdvice } from './connector-advice.js'
import { markerRisk } from './marker-safety.js'
import { connectorMovement, slotActivity } from './movement.js'
import { connectorOutages } from './outages.js'
import { heartbeatTopic, markerPrefix, opaqueRouting, slotName, transactionTopic } from './settings.js'

interface DebeziumContext {
  /** As it runs. */
  connector: Settings
  connect: ConnectSettings
  topics: Topics
  /** Every writer reads named topics, so none would pick up a topic of markers. */
  writersAreNamed: boolean
}

// No slot, no marker: a slot made later starts past the marker without having delivered anything.
// A commit that is not flushed stays invisible to the slot, whatever the role's own setting.
const markSql = slotSql(
  "set_config('synchronous_commit', 'local', true)",
  "pg_logical_emit_message(true, $2::text, ''::text) AS marker",
)

const maxAge = { state: 500, activity: 4000, risk: 10_000 }

export function debeziumStage(ends: Ends, context: DebeziumContext): Stage {
  const { source, access } = ends
  const { connector, connect } = context
  const slot = slotName(connector)
  const captureOf = captures(source, connector)
  const state = recent(() => connectClient(connect).state(connect.connector), maxAge.state)
  const activity = recent(async () => {
    const [reader, present, records] = await Promise.all([
      slotActivity(source, slot),
      state(),
      dataRecords(ends, context),
    ])
    return { slot: reader, state: present, records }
  }, maxAge.activity)
  const risk = recent(() => markerRisk(ends, context), maxAge.risk)
  /** Commits a marker and reads the slot, once for all who wait. */
  const mark = shared(
    async () =>
      (await source.query(markSql, [slot, markerPrefix]))[0] as (SlotState & { marker: string }) | undefined,
    25,
  )

  function waitForMarker(): StageWait {
    const started = Date.now()
    let marker: string | undefined

    async function progress(): Promise<Progress> {
      marker ??= (await mark())?.marker
      if (!marker) return { passed: false, detail: `has no replication slot named ${slot}` }
      // A record carries the position of the commit before it, so only later markers can confirm ours.
      const now = await mark()
      return now ? slotProgress(now, marker, 1n) : { passed: false, detail: `has lost its slot, ${slot}` }
    }

    return {
      async look() {
        const seen = await progress()
        // A failed connector never moves its slot, and asking for its state throws the cause.
        const present = !seen.passed && Date.now() - started > maxAge.state ? await state() : 'RUNNING'
        return present === 'RUNNING'
          ? seen
          : { ...seen, detail: `${seen.detail}; the connector is ${present}` }
      },
      moved: connectorMovement(activity, () => marker),
    }
  }

  return {
    name: 'Debezium',
    sendsMarkers: true,
    reach: waitForMarker,
    async cannotProve(tables) {
      // The end of a guessed topic would prove nothing.
      const opaque = opaqueRouting(connector)
      const unknown = opaque && tables.find((table) => !ends.optionsOf(table).topic)
      const reason = unknown
        ? `the connector's ${opaque} chooses the topics, and tables.${unknown.name} has no \`topic\``
        : await risk()
      return reason ? { reason } : undefined
    },
    excludes: (table) => captureOf(table).then(({ filtered, unpublished }) => filtered ?? unpublished),
    settings: connectorSettings(connector),
    outages: access === 'own' ? connectorOutages(source, connect, connector) : undefined,
  }
}

/** How many changes are in Kafka. On the harness's own broker, also in topics that the settings do not tell. */
async function dataRecords({ access }: Ends, { connector, topics }: DebeziumContext): Promise<bigint> {
  const names =
    access === 'own' ? await topics.client.topics() : (await topics.recentEnds()).map(({ topic }) => topic)
  const others = [heartbeatTopic(connector), transactionTopic(connector)]
  const ofData = [...new Set(names)].filter((topic) => !topic.startsWith('__') && !others.includes(topic))
  const ends = await Promise.all(ofData.map(topics.client.endOffsets))
  return sum(ends.flatMap((offsets) => Object.values(offsets ?? {})))
}

export function connectorSettings(
  connector: Settings | undefined,
  version?: string,
): NonNullable<Stage['settings']> {
  const message = '`attach` has no `connect`, so its settings are unknown.'
  return {
    subject: 'the connector',
    check: 'connector',
    advise: async () =>
      connector ? connectorAdvice(connector, version) : [{ check: 'connector', status: 'skipped', message }],
  }
}
