import type { Settings } from '../../config/options.js'
import type { Operation } from '../postgres/publication.js'
import { type ConnectTransform, listed, transformsOf } from './settings.js'

const letters: Record<string, Operation | undefined> = {
  c: 'insert',
  u: 'update',
  d: 'delete',
  t: 'truncate',
}

export function flattener(settings: Settings): ConnectTransform | undefined {
  return transformsOf(settings).find(({ type }) => type.endsWith('.ExtractNewRecordState'))
}

/** The operations that the connector keeps from Kafka, each with the setting that does so. */
export function droppedOperations(settings: Settings): Partial<Record<Operation, string>> {
  const dropped: Partial<Record<Operation, string>> = {}
  const flatten = flattener(settings)
  if (flatten) dropped.truncate = `the transform '${flatten.alias}' (ExtractNewRecordState)`
  if (flatten?.option('delete.tombstone.handling.mode')?.toLowerCase() === 'drop') {
    dropped.delete = `transforms.${flatten.alias}.delete.tombstone.handling.mode=drop`
  }
  const skipped = settings['skipped.operations']
  for (const letter of listed(skipped ?? 't')) {
    const operation = letters[letter.toLowerCase()]
    if (operation)
      dropped[operation] ??= skipped
        ? `skipped.operations=${skipped}`
        : "skipped.operations, which is 't' by default"
  }
  return dropped
}
