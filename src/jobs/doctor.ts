import { accessSync, constants, existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { leftOutResults } from '../checks/pairing/coverage.js'
import {
  assertTablesExist,
  type Harness,
  idOf,
  openHarness,
  sourceTables,
  targetOf,
} from '../checks/pairing/source-tables.js'
import type { LoadedOptions } from '../config/load.js'
import type { CdcOptions } from '../config/options.js'
import { namesTable } from '../config/tables.js'
import { messageOf, TableNotFoundError } from '../model/errors.js'
import type { CheckResult } from '../model/results.js'
import { qualified, type TableId } from '../model/table-id.js'
import { slotHealth } from '../monitor/checks/slot-health.js'
import { connectorAdvice } from '../pipeline/debezium/connector-advice.js'
import { listed, topicPrefix } from '../pipeline/debezium/settings.js'
import { type Copying, tableAdvice } from '../pipeline/debezium/table-advice.js'
import type { Advice } from '../pipeline/stage.js'
import { readConnector } from '../stack/connector.js'
import { makePlan } from '../stack/make-plan.js'
import type { StackPlan } from '../stack/plan.js'
import { cacheFolder } from '../stack/processes/cache.js'
import { requireInstallers, toolsFor } from '../stack/processes/packages.js'
import { engineFor, runtimeChoice } from '../stack/runtimes.js'
import { createSession } from '../stack/session.js'
import { withSnapshot } from '../stores/store.js'

type Verdict = Pick<CheckResult, 'check' | 'status' | 'message'>

const about = (pair: string, verdict: Verdict): CheckResult => ({
  ...verdict,
  pair,
  metrics: {},
  findings: [],
  evidence: 'polled',
})

function orFine(check: string, pair: string, advice: Advice[]): CheckResult[] {
  const verdicts: Verdict[] =
    advice.length > 0 ? advice : [{ check, status: 'ok', message: 'Nothing here is known to lose data.' }]
  return verdicts.map((verdict) => about(pair, verdict))
}

function sawNoTable(status: 'warn' | 'skipped', cause: string): CheckResult {
  return about('the source', { check: 'table', status, message: `It saw no table, as ${cause}.` })
}

/** What this machine lacks, and what the pipeline's settings will lose. It changes no row. */
export async function doctor(loaded: LoadedOptions): Promise<CheckResult[]> {
  const { options, root } = loaded
  if (options.attach) return examine(loaded)
  const { settings } = await readConnector(options.connector, root)
  const plan = await makePlan(options, root, topicPrefix(settings) ?? '')
  const machine = about('this machine', await readiness(options, plan))
  const results = [
    machine,
    ...orFine('connector', 'the connector', connectorAdvice(settings, plan.versions.debezium)),
  ]
  if (machine.status === 'ok' && options.init) return [...results, ...(await examine(loaded, plan))]
  const cause = options.init
    ? 'this machine cannot run `init`'
    : 'there is no `init`. Give --init, or set `init` or `attach` in cdc.config.yaml or in cdc()'
  return [...results, sawNoTable('skipped', cause)]
}

async function readiness(options: CdcOptions, { versions }: StackPlan): Promise<Verdict> {
  const check = 'machine'
  try {
    if (await engineFor(runtimeChoice(options), () => {}))
      return { check, status: 'ok', message: 'A container engine answers.' }
    const programs = ['postgres', 'minio', 'connect', 'spark'] as const
    requireInstallers(programs.flatMap((program) => toolsFor({ program, jars: [] }, versions).packages))
  } catch (error) {
    return { check, status: 'fail', message: messageOf(error) }
  }
  let folder = cacheFolder()
  while (!existsSync(folder)) folder = dirname(folder)
  try {
    accessSync(folder, constants.W_OK)
    return { check, status: 'ok', message: `The stack can run as local processes, from ${cacheFolder()}.` }
  } catch {
    return {
      check,
      status: 'fail',
      message: `${folder} cannot be written. Set VITEST_CDC_CACHE to a folder that can.`,
    }
  }
}

/** The tables and the publication exist only on a running pipeline: the attached one, or a stack on `init`. */
async function examine(loaded: LoadedOptions, plan?: StackPlan): Promise<CheckResult[]> {
  const session = createSession()
  let harness: Harness | undefined
  try {
    const { tables = {}, schemas } = loaded.options
    harness = openHarness({ ...(await session.open(loaded)), tables, schemas })
    await assertTablesExist(harness)
    const { connector } = harness.addresses
    const unknown: Verdict = {
      check: 'connector',
      status: 'skipped',
      message: '`attach` has no `connect`, so its settings are unknown.',
    }
    const results = plan
      ? []
      : connector
        ? orFine('connector', 'the connector', connectorAdvice(connector, undefined))
        : [about('the connector', unknown)]
    const coverage = await sourceTables(harness)
    for (const table of coverage.tables) {
      const advice = await tableAdvice(table, connector, await copyingOf(harness, idOf(table), plan))
      results.push(...orFine('table', qualified(idOf(table)), advice))
    }
    if (coverage.tables.length === 0)
      results.push(sawNoTable('warn', `${harness.db.address} has none to check`))
    results.push(...leftOutResults('the source', coverage.leftOut))
    // A stack that has just started has one slot, and it is read.
    if (plan) return results
    const slots = await slotHealth(harness.db, {})
    return [
      ...results,
      { ...about('the source', { check: 'slot_health', ...slots }), metrics: slots.metrics ?? {} },
    ]
  } catch (error) {
    return [about('the pipeline', { check: 'pipeline', status: 'error', message: messageOf(error) })]
  } finally {
    await harness?.close()
    await session.close()
  }
}

/** From the lake's table or, while there is none, from a Streamer's settings. */
async function copyingOf(harness: Harness, table: TableId, plan?: StackPlan): Promise<Copying> {
  const target = targetOf(harness, table)
  const writer = plan?.writers.find(({ tables, streamer }) =>
    streamer
      ? streamer.target === target.address
      : (tables?.some((name) => namesTable(name, table, harness.db.schema)) ?? true),
  )
  const { args = [], properties = {} } = writer?.streamer ?? {}
  const at = args.findIndex((word) => word.startsWith('--source-ordering-field'))
  const planned = {
    ordering: listed(at < 0 ? undefined : args[at + 1]),
    partitions: listed(properties['hoodie.datasource.write.partitionpath.field']),
  }
  const stored = await withSnapshot(target, async ({ provenance }) => provenance).catch((error: unknown) => {
    if (!(error instanceof TableNotFoundError)) throw error
  })
  const { ordering, partitions } = stored ?? planned
  return { ordering, partitions, mergesToast: writer?.reference !== undefined }
}
