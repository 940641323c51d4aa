import { labelOf, type Operand } from '../checks/pairing/pairs.js'
import { openProbe, type Probe } from '../checks/probe.js'
import type { Route } from '../checks/route.js'
import { routeFrom, routeTo } from '../checks/route.js'
import { type Observation, settle, type Wait } from '../checks/settle.js'
import type { ComparisonOptions } from '../model/comparison.js'
import { TableNotFoundError } from '../model/errors.js'
import type { CheckResult, Verdict } from '../model/results.js'
import type { Table } from '../stores/store.js'

export interface DataTerms extends Pick<Wait, 'latest'> {
  options: Pick<ComparisonOptions, 'deleted' | 'timeout'>
}

/**
 * Tests the tables once the pipeline has caught up with those that are in its lake. Tables elsewhere get one
 * look or, with a `timeout`, are polled.
 */
export async function testData(
  kind: string,
  sides: Operand<Table>[],
  { options, latest }: DataTerms,
  test: (open: (side: Operand<Table>) => Promise<Probe>) => Promise<Verdict>,
): Promise<CheckResult> {
  const routes = new Map<Operand<Table>, Route | undefined>()
  for (const side of sides) routes.set(side, side.targetOf && (await routeTo(side.targetOf, side.store)))
  const feeders = [...routes.values()].flatMap((route) => route?.feeders ?? [])
  const harness = sides.find(({ targetOf }) => targetOf)?.targetOf
  const route = harness && feeders.length > 0 ? routeFrom(harness, feeders) : undefined

  function open(side: Operand<Table>): Promise<Probe> {
    const [feeder] = routes.get(side)?.feeders ?? []
    const configured = harness && feeder && harness.optionsOf(feeder).deleted
    return openProbe(side.store, { deleted: (side === sides[0] ? options.deleted : undefined) ?? configured })
  }

  const names = { check: `${kind}_validation_${sides[0]?.store.name}`, pair: sides.map(labelOf).join(' → ') }
  const wait = { route, latest, timeout: options.timeout, once: !route && options.timeout === undefined }
  return settle(names, wait, () => observed(test(open)))
}

/** A test that was skipped has not looked, and so has one whose table is not there yet. */
export async function observed(verdict: Promise<Verdict>): Promise<Observation> {
  try {
    const { status, message, metrics = {}, findings = [] } = await verdict
    const sentence = `${message.replace(/^skipped — /, '')}.`
    const decided = status === 'ok' || status === 'fail' ? status : 'error'
    return { status: decided, message: sentence, metrics, findings }
  } catch (error) {
    if (!(error instanceof TableNotFoundError)) throw error
    return { status: 'error', message: error.message, metrics: {}, findings: [] }
  }
}
