import { rm } from 'node:fs/promises'
import { catchUp, limitsOf } from '../checks/settle.js'
import { connectClient } from '../clients/connect.js'
import { rewindGroup } from '../clients/kafka-groups.js'
import { openObjectStore } from '../clients/object-store.js'
import { emptyBucket } from '../clients/s3.js'
import { CdcError } from '../model/errors.js'
import { dotted, type TableId } from '../model/table-id.js'
import type { PlannedWriter, StackPlan } from '../stack/plan.js'
import type { Control } from '../stack/supervisor/control.js'
import type { Fault } from '../stack/supervisor/faults.js'
import { streamerCheckpoint } from '../stores/lake/hudi/checkpoint.js'
import { openLake } from '../stores/lake/lake.js'
import { openPostgres } from '../stores/postgres/catalog.js'
import { withSnapshot } from '../stores/store.js'
import { slotName } from './debezium/settings.js'
import type { PipelineBarrier, PipelineFacts } from './through-kafka.js'
import { awaitStage, type Limits } from './wait.js'

export interface PipelineFaults {
  inject(fault: Fault, service: string): Promise<void>
  /** Without a name, every writer. */
  replay(writer: string | undefined, limits: Limits): Promise<void>
  /** Removes the connector with its slot and offsets, once the pipeline has caught up. */
  removeConnector(): Promise<void>
  /** Posts it anew. It snapshots only this table, as the others are in Kafka already. */
  postConnector(table: TableId): Promise<void>
  /** Brings back whatever is down, and waits until the pipeline has caught up. */
  heal(): Promise<void>
}

const refuse = () =>
  Promise.reject(
    new CdcError('Faults touch only a stack that the harness started, and this one is attached.'),
  )

export const noFaults: PipelineFaults = {
  inject: refuse,
  replay: refuse,
  removeConnector: refuse,
  postConnector: refuse,
  heal: async () => {},
}

interface Parts extends Omit<PipelineFacts, 'signal'> {
  control: Control
  plan: StackPlan
  barrier: PipelineBarrier
}

const usualLimits = limitsOf({}, { own: true })

export function faultsOn({ control, plan, writers, addresses, barrier, connector }: Parts): PipelineFaults {
  const { source, kafka, s3 = {} } = addresses
  const connect = connectClient(addresses.connect)
  let replays = 0
  let isRemoved = false

  async function post(snapshotted: string): Promise<void> {
    await connect.create(addresses.connect.connector, {
      ...connector,
      'snapshot.include.collection.list': snapshotted,
    })
    isRemoved = false
  }

  async function drain(limits: Limits): Promise<void> {
    await catchUp(barrier, { tables: await barrier.carried(), ...limits })
  }

  async function removeFolder(address: string): Promise<void> {
    const [, bucket, prefix] = /^s3a?:\/\/([^/]+)\/(.*?)\/*$/.exec(address) ?? []
    await (bucket ? emptyBucket(s3, bucket, `${prefix}/`) : rm(address, { recursive: true, force: true }))
  }

  async function rewind({ name, streamer }: PlannedWriter, limits: Limits): Promise<void> {
    const { progress, launch } = writers.find((writer) => writer.name === name) ?? {}
    if (streamer) return rewindStreamer(name, streamer.target, launch, limits)
    if (!progress && launch) return launch()
    if (!progress || typeof progress === 'function' || 'streamerCheckpoint' in progress) {
      throw new CdcError(
        `Cannot rewind ${name}. Give it a \`progress\` with sparkCheckpoint or consumerGroup.`,
      )
    }
    await control.halt(name, [])
    if ('consumerGroup' in progress) await rewindGroup(kafka, progress.consumerGroup)
    else await removeFolder(progress.sparkCheckpoint)
    await control.recover()
  }

  /** Its position is in the table's last commit, which passes the barrier until there is a newer one. */
  async function rewindStreamer(
    name: string,
    target: string,
    launch: (() => Promise<void>) | undefined,
    limits: Limits,
  ) {
    const [store, lake] = [openObjectStore(target, s3), openLake(target, s3)]
    const version = () => withSnapshot(lake.table(target), async (snapshot) => snapshot.version)
    try {
      const position = await streamerCheckpoint(store)
      if (!position) return
      // The Streamer obeys each spelling of --checkpoint once.
      await control.halt(name, ['--checkpoint', position.replace(/:\d+/g, `:${'0'.repeat(++replays)}`)])
      const before = await version()
      await control.recover()
      await launch?.()
      const look = async () => ({ passed: (await version()) !== before, detail: 'has yet to commit again' })
      if ((await awaitStage({ name, look }, limits)).report.passed) return
      throw new CdcError(`${name} was rewound, and has committed nothing since. Read its log.`)
    } finally {
      await Promise.all([store.close(), lake.close()])
    }
  }

  return {
    inject: (fault, service) => control.inject(fault, service),
    async replay(name, limits) {
      const chosen = plan.writers.filter((writer) => name === undefined || writer.name === name)
      if (chosen.length === 0) {
        throw new CdcError(
          `There is no writer named ${name}. There is ${plan.writers.map((writer) => writer.name).join(', ')}.`,
        )
      }
      await drain(limits)
      for (const writer of chosen) await rewind(writer, limits)
      await drain(limits)
    },
    async removeConnector() {
      await drain(usualLimits)
      await connect.forget(addresses.connect.connector)
      isRemoved = true
      const db = openPostgres(source)
      const drop =
        'SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1 AND NOT active'
      const look = async () => {
        await db.query(drop, [slotName(connector)])
        const slots = await db.query('SELECT 1 FROM pg_replication_slots WHERE slot_name = $1', [
          slotName(connector),
        ])
        return { passed: slots.length === 0, detail: 'still holds its slot' }
      }
      await awaitStage({ name: 'Debezium', look }, usualLimits).finally(db.close)
    },
    postConnector: (table) => post(`\\Q${dotted(table)}\\E`),
    async heal() {
      try {
        await control.recover()
        if (isRemoved) await post('no table')
        await drain(usualLimits)
      } finally {
        await control.forget()
      }
    },
  }
}
