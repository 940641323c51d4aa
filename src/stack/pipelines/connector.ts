import { resolve } from 'node:path'
import { asSettings, type CdcOptions, type Settings } from '../../config/options.js'
import { pipelineFile } from '../../config/package-files.js'
import { readJsonFile } from '../../config/text-file.js'
import { CdcError } from '../../model/errors.js'
import {
  excludingList,
  heartbeatTopic,
  listed,
  markerPrefix,
  mayApply,
  transformsOf,
} from '../../pipeline/debezium/settings.js'
import type { StackPlan } from '../plan.js'
import { readdressed } from '../readdress.js'
import { addressVariables, expandSettings, type StackAddresses } from '../services/endpoints.js'

export interface Connector {
  name: string
  settings: Settings
  /** It is the reference's, perhaps amended. */
  isReference?: boolean
}

/** Takes `{ name, config }` or the bare settings. Those that name no `connector.class` amend the reference's. */
export async function readConnector(option: CdcOptions['connector'], root: string): Promise<Connector> {
  const given = typeof option === 'string' ? await readJsonFile(resolve(root, option), 'connector') : option
  const theirs = connectorIn(given ?? {})
  if (theirs.settings['connector.class']) return { name: 'cdc', ...withPgoutput(theirs) }
  const reference = connectorIn(JSON.parse(pipelineFile('connector.json')))
  return {
    name: 'cdc',
    ...theirs,
    settings: { ...reference.settings, ...theirs.settings },
    isReference: true,
  }
}

function withPgoutput<T extends Pick<Connector, 'settings'>>(connector: T): T {
  const plugin = connector.settings['plugin.name']
  if (plugin?.toLowerCase() === 'pgoutput') return connector
  throw new CdcError(
    `connector: plugin.name is ${plugin ?? 'decoderbufs by default'}, and the stack's Postgres has only pgoutput. Set it to pgoutput.`,
  )
}

function connectorIn(json: unknown): { name?: string; settings: Settings } {
  const isObject = (value: unknown): value is Record<string, unknown> =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
  const config = isObject(json) && 'config' in json ? json.config : json
  if (!isObject(json) || !isObject(config)) {
    throw new CdcError(
      'connector: expected the JSON that you post to Connect, { "name": …, "config": { … } }.',
    )
  }
  const given = Object.entries(config).filter(([, value]) => value !== null && value !== undefined)
  const nested = given.find(([, value]) => typeof value === 'object')
  if (nested) throw new CdcError(`connector: '${nested[0]}' must be text, a number or a boolean.`)
  const settings = asSettings(Object.fromEntries(given))
  return typeof json.name === 'string' ? { name: json.name, settings } : { settings }
}

/** What the harness adds to a connector's settings, or changes in them. */
export function additionsTo(
  { name, settings }: Connector,
  plan: StackPlan,
  inside: StackAddresses,
): Settings {
  const wanted = {
    ...addresses(settings, plan, inside),
    ...forBarrier(settings),
    ...(settings.name && { name }),
  }
  return Object.fromEntries(Object.entries(wanted).filter(([key, value]) => settings[key] !== value))
}

function addresses(settings: Settings, plan: StackPlan, inside: StackAddresses): Settings {
  const result = readdressed(expandSettings(settings, addressVariables(inside, plan)), inside)
  const postgres = new URL(inside.postgres)
  return {
    ...result,
    'database.hostname': postgres.hostname,
    'database.port': postgres.port,
    'database.user': postgres.username,
    'database.password': postgres.password,
    'database.dbname': decodeURI(postgres.pathname.slice(1)),
    ...(settings['database.sslmode'] && { 'database.sslmode': 'disable' }),
  }
}

/** Markers stay out of Kafka, and heartbeats move the slot past them. */
function forBarrier(settings: Settings): Settings {
  return {
    ...dropMarkers(settings),
    // An action query writes at every beat.
    'heartbeat.interval.ms': settings['heartbeat.action.query'] ? '500' : '50',
    'poll.interval.ms': '10',
    ...(settings['lsn.flush.mode'] && { 'lsn.flush.mode': 'connector' }),
    ...(settings['flush.lsn.source'] && { 'flush.lsn.source': 'true' }),
    ...shieldTransforms(settings),
  }
}

function dropMarkers(settings: Settings): Settings {
  if (excludingList(settings, 'message.prefix', markerPrefix)) return {}
  // Debezium refuses both lists at once.
  const included = listed(settings['message.prefix.include.list'])
  if (included.length > 0) {
    const narrowed = included.map((pattern) => `(?!${markerPrefix}$)(?:${pattern})`)
    return { 'message.prefix.include.list': narrowed.join(',') }
  }
  const excluded = [...listed(settings['message.prefix.exclude.list']), markerPrefix]
  return { 'message.prefix.exclude.list': excluded.join(',') }
}

const kafkaTransforms = 'org.apache.kafka.connect.transforms'
const numericKeys: Settings = { Short: 'int16', Integer: 'int32', Long: 'int64', Double: 'float64' }

/** Keeps heartbeats from the user's transforms, which they could break. */
function shieldTransforms(settings: Settings): Settings {
  const added: Settings = {}
  const chain: string[] = []
  const predicates = listed(settings.predicates)
  const [heartbeat, flagged] = ['vitestCdcHeartbeat', 'vitestCdcFlagged']
  const set = (prefix: string, options: Settings) => {
    for (const [name, value] of Object.entries(options)) added[`${prefix}.${name}`] = value
  }
  const append = (type: string, options: Settings) => {
    const alias = `vitestCdc${chain.length}`
    set(`transforms.${alias}`, { type: `${kafkaTransforms}.${type}`, ...options })
    chain.push(alias)
  }
  const predicate = (alias: string, type: string, options: Settings) => {
    set(`predicates.${alias}`, { type: `${kafkaTransforms}.predicates.${type}`, ...options })
    if (!predicates.includes(alias)) predicates.push(alias)
  }

  for (const transform of transformsOf(settings)) {
    const own = transform.option('predicate')
    if (!mayApply(settings, transform, heartbeatTopic(settings))) {
      chain.push(transform.alias)
    } else if (!own) {
      set(`transforms.${transform.alias}`, { predicate: heartbeat, negate: 'true' })
      chain.push(transform.alias)
    } else {
      // A transform takes one predicate, so a header carries "theirs holds, and it is no heartbeat".
      const negate = transform.option('negate') ?? 'false'
      append('InsertHeader', { header: flagged, 'value.literal': 'true', predicate: own, negate })
      append('DropHeaders', { headers: flagged, predicate: heartbeat })
      predicate(flagged, 'HasHeaderKey', { name: flagged })
      set(`transforms.${transform.alias}`, { predicate: flagged, negate: 'false' })
      chain.push(transform.alias)
      append('DropHeaders', { headers: flagged })
    }
  }

  // A converter of bare numbers would refuse a heartbeat's key, which is a struct.
  const numeric = numericKeys[/(\w+)Converter$/.exec(settings['key.converter'] ?? '')?.[1] ?? '']
  if (numeric) {
    append('ValueToKey', { fields: 'ts_ms', predicate: heartbeat })
    append('ExtractField$Key', { field: 'ts_ms', predicate: heartbeat })
    append('Cast$Key', { spec: numeric, predicate: heartbeat })
  }

  if (Object.keys(added).length === 0) return {}
  predicate(heartbeat, 'TopicNameMatches', { pattern: heartbeatTopic(settings).replaceAll('.', '\\.') })
  return { ...added, transforms: chain.join(','), predicates: predicates.join(',') }
}
