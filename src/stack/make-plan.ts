import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { CdcOptions, WriterOptions } from '../config/options.js'
import { CdcError } from '../model/errors.js'
import { pinnedVersions } from './package-files.js'
import type { PlannedWriter, StackPlan } from './plan.js'
import { isCoordinate } from './service.js'

const ownNames = ['postgres', 'minio', 'kafka', 'connect', 'supervisor']
const ownBucket = 'cdc-bucket'

export type NamedWriter<T = WriterOptions> = T & { name: string }

export function namedWriters<T extends { name?: string }>(option: T | T[]): NamedWriter<T>[] {
  const writers = Array.isArray(option) ? option : [option]
  return writers.map((writer, index) => ({
    ...writer,
    name: writer.name ?? (writers.length === 1 ? 'writer' : `writer-${index + 1}`),
  }))
}

export const writersOf = (options: CdcOptions): NamedWriter[] =>
  namedWriters<WriterOptions>(options.writer ?? { reference: {} })

/** Applies the defaults, and refuses a missing file before anything starts. */
export function makePlan(options: CdcOptions, root: string, topicPrefix: string): StackPlan {
  const existing = (what: string) => (path: string) => {
    const file = resolve(root, path)
    if (!existsSync(file)) throw new CdcError(`${what}: ${file} does not exist.`)
    return file
  }
  const jars = (what: string, list: string[] = []) =>
    list.map((jar) => (isCoordinate(jar) ? jar : existing(what)(jar)))

  const writers = writersOf(options)
  const planned = writers.map(({ progress: _, ...writer }): PlannedWriter => {
    if (writer.reference && (writer.mode === 'batch' || writer.tables)) {
      throw new CdcError(
        'writer: the reference writer carries every table, continuously. Remove `mode` and `tables`.',
      )
    }
    return {
      ...writer,
      mode: writer.mode ?? 'continuous',
      spark: writer.spark && existing('writer.spark')(writer.spark),
      streamer: writer.streamer && existing('writer.streamer')(writer.streamer),
      jars: jars('writer.jars', writer.jars),
      files: writer.files?.map(existing('writer.files')),
    }
  })
  const services = Object.entries(options.services ?? {}).map(([name, service]) => {
    return [name, { ...service, files: service.files?.map(existing(`services.${name}.files`)) }] as const
  })

  const names = [...ownNames, ...services.map(([name]) => name), ...writers.map(({ name }) => name)]
  const twice = names.find((name, index) => names.indexOf(name) !== index)
  if (twice) throw new CdcError(`Two of the stack's services and writers are named '${twice}'. Rename yours.`)

  const lake = (options.lake ?? `s3://${ownBucket}/hudi-tables`).replace(/^s3a:/, 's3:').replace(/\/+$/, '')
  const addresses = [
    lake,
    ...Object.values(options.tables ?? {}).map(({ target }) => target),
    ...writers.map(({ progress }) =>
      progress && 'sparkCheckpoint' in progress ? progress.sparkCheckpoint : '',
    ),
  ]
  const buckets = addresses.flatMap((address) => /^s3a?:\/\/([^/]+)/.exec(address ?? '')?.[1] ?? [])

  return {
    root,
    versions: { ...pinnedVersions, ...options.versions },
    images: options.images ?? {},
    connectPlugins: jars('connectPlugins', options.connectPlugins),
    services: Object.fromEntries(services),
    writers: planned,
    lake,
    buckets: [...new Set([ownBucket, ...buckets])],
    topicPrefix,
  }
}
