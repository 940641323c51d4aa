import { connectClient } from '../../clients/connect.js'
import type { ConnectSettings, Settings } from '../../config/options.js'
import { dotted } from '../../model/table-id.js'
import type { PostgresCatalog } from '../../stores/postgres/catalog.js'
import type { StageOutages } from '../stage.js'
import { awaitStage, stallTimeouts } from '../wait.js'
import { slotName } from './settings.js'

const dropSql = `
  SELECT active, CASE WHEN NOT active THEN pg_drop_replication_slot(slot_name) END
  FROM pg_replication_slots WHERE slot_name = $1`

export function connectorOutages(
  source: PostgresCatalog,
  address: ConnectSettings,
  connector: Settings,
): StageOutages {
  const connect = connectClient(address)
  let isRemoved = false

  /** It snapshots only what the pattern matches, as the other tables are in Kafka already. */
  async function post(snapshotted: string): Promise<void> {
    await connect.create(address.connector, { ...connector, 'snapshot.include.collection.list': snapshotted })
    isRemoved = false
  }

  return {
    async stopCapture() {
      await connect.forget(address.connector)
      isRemoved = true
      const look = async () => {
        const [slot] = await source.query(dropSql, [slotName(connector)])
        return { passed: !slot?.active, detail: 'still holds its slot' }
      }
      await awaitStage('Debezium', { look }, { stallTimeout: stallTimeouts.own })
    },
    snapshot: (table) => post(`\\Q${dotted(table)}\\E`),
    async recover() {
      if (isRemoved) await post('no table')
    },
  }
}
