import { rm } from 'node:fs/promises'
import { lagging } from '../checks/settle.js'
import { connectClient } from '../clients/connect.js'
import { rewindGroup } from '../clients/kafka-groups.js'
import { openObjectStore } from '../clients/object-store.js'
import { poll } from '../clients/poll.js'
import { emptyBucket } from '../clients/s3.js'
import { CdcError } from '../model/errors.js'
import { dotted, type TableId } from '../model/table-id.js'
import type { PlannedWriter, StackPlan } from '../stack/plan.js'
import type { Control } from '../stack/supervisor/control.js'
import type { Fault } from '../stack/supervisor/faults.js'
import { streamerCheckpoint } from '../stores/hudi/checkpoint.js'
import { openLake } from '../stores/lake/lake.js'
import { openPostgres } from '../stores/postgres/catalog.js'
import { withSnapshot } from '../stores/store.js'
import type { Barrier } from '../sync/barrier.js'
import { slotName } from '../sync/connector-settings.js'
import type { PipelineFacts } from './pipeline.js'
import { capturedRoutes } from './topics.js'

export interface PipelineFaults {
  inject(fault: Fault, service: string): Promise<void>
  /** Without a name, every writer. `deadline` is in milliseconds since 1970. */
  replay(writer: string | undefined, deadline: number): Promise<void>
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
  barrier: Barrier
}

const healedWithin = 120_000

export function faultsOn({
  control,
  plan,
  writers,
  addresses,
  barrier,
  connector,
  tables,
}: Parts): PipelineFaults {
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

  async function catchUp(deadline: number): Promise<void> {
    const started = Date.now()
    const routes = await capturedRoutes(source, connector, tables)
    const { passed, stages } = await barrier.pass({ tables: routes.map(({ table }) => table), deadline })
    if (!passed) throw new CdcError(lagging(stages, started).message)
  }

  async function removeFolder(address: string): Promise<void> {
    const [, bucket, prefix] = /^s3a?:\/\/([^/]+)\/(.*?)\/*$/.exec(address) ?? []
    await (bucket ? emptyBucket(s3, bucket, `${prefix}/`) : rm(address, { recursive: true, force: true }))
  }

  async function rewind({ name, streamer }: PlannedWriter, deadline: number): Promise<void> {
    const { progress, launch } = writers.find((writer) => writer.name === name) ?? {}
    if (streamer) return rewindStreamer(name, streamer.target, launch, deadline)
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
    deadline: number,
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
      if ((await poll(version, (now) => now !== before, { deadline, every: 100 })) !== before) return
      throw new CdcError(`${name} was rewound, and has committed nothing since. Read its log.`)
    } finally {
      await Promise.all([store.close(), lake.close()])
    }
  }

  return {
    inject: (fault, service) => control.inject(fault, service),
    async replay(name, deadline) {
      const chosen = plan.writers.filter((writer) => name === undefined || writer.name === name)
      if (chosen.length === 0) {
        throw new CdcError(
          `There is no writer named ${name}. There is ${plan.writers.map((writer) => writer.name).join(', ')}.`,
        )
      }
      await catchUp(deadline)
      for (const writer of chosen) await rewind(writer, deadline)
      await catchUp(deadline)
    },
    async removeConnector() {
      await catchUp(Date.now() + healedWithin)
      await connect.forget(addresses.connect.connector)
      isRemoved = true
      const db = openPostgres(source)
      const drop =
        'SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1 AND NOT active'
      const remains = async () => {
        await db.query(drop, [slotName(connector)])
        return db.query('SELECT 1 FROM pg_replication_slots WHERE slot_name = $1', [slotName(connector)])
      }
      await poll(remains, (slots) => slots.length === 0, { deadline: Date.now() + healedWithin }).finally(
        db.close,
      )
    },
    postConnector: (table) => post(`\\Q${dotted(table)}\\E`),
    async heal() {
      try {
        await control.recover()
        if (isRemoved) await post('no table')
        await catchUp(Date.now() + healedWithin)
      } finally {
        await control.forget()
      }
    },
  }
}
