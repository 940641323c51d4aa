import type { Settings } from '../config/options.js'
import { excludingList, markerPrefix, mayApply, messageTopic, transformsOf } from './connector-settings.js'

const remedy = `Give the connector message.prefix.exclude.list=${markerPrefix} and a heartbeat.interval.ms`

/**
 * Why a marker would prove nothing on this connector, or could harm it. `writersAreNamed`: every writer
 * reads named topics, so none would pick up a topic of markers.
 */
export function markerObstacle(settings: Settings, writersAreNamed: boolean): string | undefined {
  const setting = (name: string, fallback: string) => (settings[name] ?? fallback).toLowerCase()
  if (setting('plugin.name', 'decoderbufs') !== 'pgoutput') return 'only pgoutput carries markers'
  if (setting('lsn.flush.mode', 'connector') !== 'connector' || setting('flush.lsn.source', '') === 'false') {
    return "the slot follows the connector's progress only with lsn.flush.mode=connector"
  }
  if (excludingList(settings, 'message.prefix', markerPrefix)) {
    if (Number(setting('heartbeat.interval.ms', '0')) > 0) return undefined
    return `the connector drops markers, and has no heartbeats to move its slot. ${remedy}`
  }
  const exposed = transformsOf(settings).find(
    (transform) =>
      !transform.type.endsWith('.ExtractNewRecordState') &&
      mayApply(settings, transform, messageTopic(settings)),
  )
  if (exposed) return `a marker could break the transform '${exposed.alias}'. ${remedy}`
  if (/(Short|Integer|Long|Float|Double|ByteArray)Converter$/.test(settings['key.converter'] ?? '')) {
    return `a marker would break the key converter. ${remedy}`
  }
  if (writersAreNamed) return undefined
  return `a writer might read the markers from ${messageTopic(settings)}. List its \`tables\`. Or: ${remedy}`
}
