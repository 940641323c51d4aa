// What a Hudi Streamer's properties and arguments say that it does.
import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { Settings, WriterOptions } from '../config/options.js'
import { readTextFile } from '../config/text-file.js'
import { CdcError } from '../model/errors.js'

export interface StreamerJob {
  /** With the files that it includes, and every `--hoodie-conf`. */
  properties: Settings
  /** Without those that the harness sets. */
  args: string[]
  topic: string
  /** An `s3://` address. */
  target: string
  continuous: boolean
  schemaFiles: string[]
}

interface JobContext {
  root: string
  lake: string
  /** Fills in `${CDC_LAKE}` and `${CDC_TOPIC_PREFIX}`. */
  expand(text: string): string
}

// A sync would register the test's table in the user's real metastore.
const droppedFlags = ['--continuous', '--enable-sync', '--enable-hive-sync']
const takenOptions = ['--hoodie-conf', '--target-base-path', '--target-table', '--spark-master', '--props']
const schemaFile = /^hoodie\.(delta)?streamer\.schemaprovider\.(source|target)\.schema\.file$/

export async function readStreamerJob(
  file: string,
  { args = [], mode }: Pick<WriterOptions, 'args' | 'mode'>,
  { root, lake, expand }: JobContext,
): Promise<StreamerJob> {
  const { taken, rest } = splitArguments(args)
  if (taken('--props').length > 0) {
    throw new CdcError("writer.args: remove --props. The file that `streamer` names is the Streamer's own.")
  }
  const overrides = Object.fromEntries(taken('--hoodie-conf').map(splitProperty))
  const properties = { ...(await readProperties(file, [])), ...located(overrides, root) }
  const schemas = Object.entries(properties).filter(([name]) => schemaFile.test(name))
  for (const [name, path] of schemas) {
    if (existsSync(path)) properties[name] = `file://${path}`
    else {
      const remedy = `Name your copy in writer.args: --hoodie-conf ${name}=<path>`
      throw new CdcError(`writer.streamer: the schema file ${path} is not on this machine. ${remedy}`)
    }
  }

  const topic = expand(topicIn(properties, file))
  const name = taken('--target-table').at(-1) ?? topic.slice(topic.lastIndexOf('.') + 1)
  const target = expand(taken('--target-base-path').at(-1) ?? `${lake}/${name}`)
  if (!/^s3a?:\/\/[^/]+\/[^/]/.test(target)) {
    throw new CdcError(
      `writer.args: --target-base-path is ${target}, and the stack's lake is on S3. ` +
        `Give s3a://bucket/folder, or leave it out for ${lake}/${name}.`,
    )
  }
  const tableType = rest.includes('--table-type') ? [] : ['--table-type', 'COPY_ON_WRITE']
  return {
    properties,
    args: [...rest, ...tableType, '--target-table', name],
    topic,
    target: target.replace(/^s3a:/, 's3:').replace(/\/+$/, ''),
    continuous: mode ? mode === 'continuous' : args.includes('--continuous'),
    schemaFiles: schemas.map(([, path]) => path),
  }
}

function splitArguments(args: string[]): { taken(option: string): string[]; rest: string[] } {
  const pairs: [string, string][] = []
  const rest: string[] = []
  for (let index = 0; index < args.length; index++) {
    const word = args[index] ?? ''
    if (takenOptions.includes(word)) {
      const value = args[++index]
      if (value === undefined) throw new CdcError(`writer.args: ${word} has no value.`)
      pairs.push([word, value])
    } else if (/^--[\w-]+[\s=]/.test(word)) {
      const [option] = word.split(/[\s=]/)
      throw new CdcError(`writer.args: give ${option} and its value as two items of the list.`)
    } else if (!droppedFlags.includes(word)) rest.push(word)
  }
  return { taken: (option) => pairs.filter(([name]) => name === option).map(([, value]) => value), rest }
}

/** Hudi's own format, which looks like Java's but has includes, and no escapes or continued lines. */
async function readProperties(file: string, includers: string[]): Promise<Settings> {
  if (includers.includes(file)) throw new CdcError(`writer.streamer: ${file} includes itself.`)
  const properties: Settings = {}
  for (const line of (await readTextFile(file, 'writer.streamer')).split('\n')) {
    const [name, value] = splitProperty(line)
    if (!name || name.startsWith('#')) continue
    const found =
      name === 'include'
        ? await readProperties(resolve(dirname(file), value), [...includers, file])
        : located({ [name]: value }, dirname(file))
    Object.assign(properties, found)
  }
  return properties
}

function splitProperty(line: string): [string, string] {
  const [, name = '', value = ''] = /^([^=]*)=(.*)$/s.exec(line) ?? /^\s*(\S+)\s(.*)$/s.exec(line) ?? []
  return [name.trim(), value.trim()]
}

function located(properties: Settings, folder: string): Settings {
  const locate = ([name, value]: [string, string]): [string, string] => {
    const path = value.replace(/^file:(\/\/)?/, '')
    return [name, schemaFile.test(name) && !path.includes('://') ? resolve(folder, path) : value]
  }
  return Object.fromEntries(Object.entries(properties).map(locate))
}

function topicIn(properties: Settings, file: string): string {
  const name = 'hoodie.streamer.source.kafka.topic'
  const topic = properties[name] ?? properties['hoodie.deltastreamer.source.kafka.topic']
  if (!topic) throw new CdcError(`writer.streamer: ${file} names no topic. Set ${name}.`)
  return topic
}
