import { type ParseError, parse } from 'jsonc-parser'
import { asSettings, type Settings } from '../../config/options.js'
import { isPlainObject } from '../../config/validate.js'
import { transformsOf } from '../../pipeline/debezium/settings.js'
import { isSample, type ProjectSurvey } from './survey.js'

export interface FoundConnector {
  path: string
  settings: Settings
  /** Why the harness cannot run it at all. */
  refusal?: string
  /** Why the reference writer cannot read its records. */
  needsWriter?: string
}

/** The files that hold a Debezium source connector's JSON, the likeliest first. */
export function findConnectors(project: ProjectSurvey): FoundConnector[] {
  const penalty = ({ path, refusal, needsWriter }: FoundConnector) =>
    (refusal ? 4 : 0) + (isSample(path) ? 2 : 0) + (needsWriter ? 1 : 0)
  return project.files
    .filter((path) => /\.json$/i.test(path))
    .flatMap((path) => connectorIn(path, project.head(path)) ?? [])
    .sort((one, other) => penalty(one) - penalty(other))
}

function connectorIn(path: string, text: string): FoundConnector | undefined {
  if (!text.includes('io.debezium.connector.')) return undefined
  const errors: ParseError[] = []
  const json: unknown = parse(text, errors, { disallowComments: true })
  const config = isPlainObject(json) && 'config' in json ? json.config : json
  const settings = isPlainObject(config) ? asSettings(config) : {}
  const [, database] = /^io\.debezium\.connector\.(\w+)/.exec(settings['connector.class'] ?? '') ?? []
  if (!database || database === 'jdbc') return undefined
  const refusals = [
    errors.length > 0 && 'It is not valid JSON.',
    database !== 'postgresql' && `It reads ${database}, and the source must be Postgres.`,
    settings['plugin.name']?.toLowerCase() !== 'pgoutput' && 'Its plugin.name must be pgoutput.',
    !settings['topic.prefix'] &&
      'It needs a topic.prefix, which replaced database.server.name in Debezium 2.',
  ]
  return {
    path,
    settings,
    refusal: refusals.find((refusal) => refusal !== false),
    needsWriter: unreadable(settings),
  }
}

/** The reference writer needs the whole envelope as JSON with schemas, on the connector's own topics. */
function unreadable(settings: Settings): string | undefined {
  const [transform] = transformsOf(settings)
  if (transform) return `its transform ${transform.alias}`
  const isOther = ([name, value]: [string, string]) =>
    (/^(key|value)\.converter$/.test(name) && !value.endsWith('.JsonConverter')) ||
    (/^(key|value)\.converter\.schemas\.enable$/.test(name) && value.toLowerCase() === 'false')
  const setting = Object.entries(settings).find(isOther)
  return setting && `its ${setting.join('=')}`
}
