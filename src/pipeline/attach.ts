import { resolve } from 'node:path'
import { located } from '../clients/address.js'
import { connectClient } from '../clients/connect.js'
import type { CdcOptions, Progress, TlsSettings } from '../config/options.js'
import { CdcError } from '../model/errors.js'
import { namedWriters } from '../stack/make-plan.js'
import type { RunningPipeline } from '../stack/session.js'
import { noFaults } from './outages.js'
import { barrierOver, noBarrier, type PipelineAddresses } from './through-kafka.js'

const stackOptions = [
  ...['init', 'runtime', 'connector', 'connectPlugins', 'writer'],
  ...['lake', 'versions', 'images', 'services'],
]

/** A pipeline that runs already. Nothing is started. */
export async function attachTo(
  attach: NonNullable<CdcOptions['attach']>,
  options: CdcOptions,
  root: string,
  signal: AbortSignal,
): Promise<RunningPipeline> {
  const [clash] = Object.entries(options).find(([name, value]) => value && stackOptions.includes(name)) ?? []
  if (clash) {
    const remedy = clash === 'writer' ? 'Describe it in `attach.writer`.' : 'Remove one of them.'
    throw new CdcError(
      `\`${clash}\` is for a stack that the harness starts, and \`attach\` starts none. ${remedy}`,
    )
  }

  const tlsFiles = (tls: TlsSettings | undefined) =>
    typeof tls === 'object'
      ? Object.fromEntries(Object.entries(tls).map(([name, file]) => [name, resolve(root, file)]))
      : tls
  const locatedProgress = (progress: Progress | undefined) =>
    progress && 'sparkCheckpoint' in progress
      ? { sparkCheckpoint: located(progress.sparkCheckpoint, root) }
      : progress

  const kafka = attach.kafka && { ...attach.kafka, tls: tlsFiles(attach.kafka.tls) }
  const connect = attach.connect && { ...attach.connect, tls: tlsFiles(attach.connect.tls) }
  const addresses: PipelineAddresses = {
    source: attach.source,
    lake: located(attach.lake, root).replace(/\/+$/, ''),
    s3: attach.s3,
    kafka,
    connect,
    services: {},
    access: attach.writable ? 'writable' : 'read-only',
  }
  const connector = connect && (await connectClient(connect).config(connect.connector))
  addresses.connector = connector
  const facts = { runtime: 'attached', connector: connector && { given: connector, added: {} } }
  if (!kafka || !connect || !connector) {
    return {
      addresses,
      facts,
      faults: noFaults,
      barrier: noBarrier(`\`attach\` has no \`${kafka ? 'connect' : 'kafka'}\``),
    }
  }

  const writers = namedWriters(attach.writer ?? []).map((writer) => ({
    ...writer,
    progress: locatedProgress(writer.progress),
  }))
  const tables = options.tables ?? {}
  const barrier = barrierOver({
    addresses: { ...addresses, kafka, connect },
    connector,
    writers,
    tables,
    signal,
  })
  return { addresses, facts, faults: noFaults, barrier }
}
