// Whether a connector is busy with work that comes before a marker, while its slot stands still.
import { lsnDistance, type SlotReading } from '../postgres/slot.js'
import { newLows } from '../wait.js'

export interface ConnectorSurvey {
  slot?: SlotReading
  /** Such as `RUNNING`. */
  state: string
  /** In the topics that it fills with changes. */
  records: bigint
}

/**
 * For one wait. A snapshot, or one large transaction, fills topics and confirms nothing. Records count only
 * until the connector is sent the marker, and only as many as the source can hold, as a snapshot that keeps
 * failing starts again without end.
 */
export function connectorMovement(
  survey: () => Promise<ConnectorSurvey>,
  marker: string,
): () => Promise<boolean> {
  const isNewLow = newLows()
  let mostRecords: bigint | undefined
  let before: bigint | undefined
  return async () => {
    const { slot, state, records } = await survey()
    const hasGrown = records > (before ?? records)
    before = records
    if (!slot || state !== 'RUNNING') return false
    mostRecords ??= records + slot.mostRecords
    const unsent = slot.sent ? lsnDistance(slot.sent, marker) : undefined
    if (slot.active && (unsent ?? 0n) <= 0n) return false
    return isNewLow(unsent) || (hasGrown && records <= mostRecords)
  }
}
