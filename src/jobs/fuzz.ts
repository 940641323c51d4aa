import { checkTestTable, openTestTable } from '../api/test-table.js'
import type { CheckParams } from '../checks/pairing/pairs.js'
import { during } from '../clients/activity.js'
import type { FuzzOptions } from '../config/conformance.js'
import { mayQuoteValues } from '../model/quoted-values.js'
import type { CheckResult } from '../model/results.js'
import { exactJson, type Row } from '../model/values.js'
import { counted } from '../model/wording.js'
import type { Harness } from '../pipeline/harness.js'
import type { TextRow } from '../stores/postgres/connections.js'
import { canonical } from '../values/canonical.js'
import { listing, newTable } from '../workload/fuzz/listing.js'
import {
  compile,
  generateSequences,
  hotKeys,
  type Sequence,
  shrinks,
  sizeOf,
} from '../workload/fuzz/sequences.js'
import { queryAs } from '../workload/ownership.js'
import { statementsFor } from '../workload/scenarios/test-table.js'
import { deriveSeed } from '../workload/seed.js'

/** A round trip costs seconds whatever it carries, so each carries this many sequences, on keys of their own. */
const sequencesPerTrip = 200
const mostShrinkTrips = 8

interface Trip {
  result: CheckResult
  /** The first sequence that the result's findings show to have failed. */
  failed?: { sequence: Sequence; rows: TextRow[] }
}

/** Random transactions on a few hot keys. A failure is shrunk to a script that is short enough to read. */
export async function fuzz(
  harness: Harness,
  options: FuzzOptions & { seed: number },
  params: CheckParams,
): Promise<CheckResult> {
  const { sequences: count = 100, seed, table } = options
  const testTable = await openTestTable(harness, options, 'fuzz')
  const sql = statementsFor(testTable)
  const plainRows = (first: number, length: number) =>
    Array.from({ length }, (_, at) => ({ id: String(first + at) }))
  const idOf = (key: Row) =>
    exactJson(
      testTable.rules.columns
        .filter(({ name }) => name in key)
        .map(({ name, type }) => canonical(key[name] ?? null, { type })),
    )
  let trips = 0

  async function trip(sequences: Sequence[]): Promise<Trip> {
    const needed = sequences.length * hotKeys
    const pool = table
      ? await testTable.spare(needed, deriveSeed(seed, 'rows', trips))
      : plainRows(trips * sequencesPerTrip * hotKeys + 1, needed)
    trips++
    const runs = sequences.map((sequence, at) => {
      const rows = pool.slice(at * hotKeys, (at + 1) * hotKeys)
      return { sequence, rows, script: compile(sequence, testTable, sql, rows) }
    })
    for (let stretch = 0; ; stretch++) {
      for (const transaction of runs.flatMap(({ script }) => script[stretch] ?? [])) {
        await queryAs(harness.source, transaction.join(';\n'), undefined, { owner: 'fuzz' })
      }
      const result = await checkTestTable(harness, testTable, pool.map(testTable.keyOf), params)
      if (result.status === 'ok' && runs.some(({ script }) => script.length > stretch + 1)) continue
      const ownFindings = (rows: TextRow[]) =>
        result.findings.filter(
          ({ key }) => key && rows.some((row) => idOf(testTable.keyOf(row)) === idOf(key)),
        )
      const failed = runs.find(({ rows }) => ownFindings(rows).length > 0)
      return failed ? { failed, result: { ...result, findings: ownFindings(failed.rows) } } : { result }
    }
  }

  const sampleKeys = Array.from({ length: hotKeys }, (_, at) =>
    Object.fromEntries(testTable.rules.key.map((name) => [name, String(at)])),
  )
  const outline = (sequence: Sequence) => compile(sequence, testTable, sql, sampleKeys)
  const size = (sequence: Sequence) => sizeOf(outline(sequence))

  /** Smaller ones, the smallest first, and no two with the same statements. */
  function candidates(sequence: Sequence): Sequence[] {
    const smaller = shrinks(sequence).filter(
      (candidate) => size(candidate) > 0 && size(candidate) < size(sequence),
    )
    const distinct = new Map(smaller.map((candidate) => [exactJson(outline(candidate)), candidate]))
    return [...distinct.values()].sort((a, b) => size(a) - size(b)).slice(0, sequencesPerTrip)
  }

  async function shrink(first: Required<Trip>): Promise<Required<Trip>> {
    let best = first
    // Half of the time that is left, so that there is always an answer.
    const stopAt = (Date.now() + (params.latest ?? Number.POSITIVE_INFINITY)) / 2
    for (let round = 0; round < mostShrinkTrips && Date.now() < stopAt; round++) {
      const smaller = candidates(best.failed.sequence)
      const { failed, result } =
        smaller.length > 0
          ? await during('shrinking a sequence that fails', () => trip(smaller))
          : ({} as Trip)
      if (!failed) break
      best = { failed, result }
    }
    return best
  }

  const check = `fuzz_${testTable.table.name}`
  const all = await generateSequences(count, seed)
  for (let from = 0; ; from += sequencesPerTrip) {
    const batch = all.slice(from, from + sequencesPerTrip)
    const doing = `fuzzing ${testTable.table.name}, sequences ${from + 1} to ${from + batch.length} of ${count}`
    const { result, failed } = await during(doing, () => trip(batch))
    if (failed) {
      const smallest = await shrink({ result, failed })
      const statements = table ? sql : statementsFor(testTable, newTable)
      const script = compile(smallest.failed.sequence, testTable, statements, smallest.failed.rows)
      const body = table ? mayQuoteValues(listing(script, table)) : listing(script, table)
      const message = `A sequence fails. Shrunk in ${counted(trips, 'trip')}, as the body of a test:\n\n${body}`
      const metrics = { sequences: count, trips, statements: script.flat(2).length }
      return { ...smallest.result, check, message, metrics }
    }
    if (result.status !== 'ok') return { ...result, check }
    if (from + sequencesPerTrip < count) continue
    const metrics = { sequences: count, trips }
    return { ...result, check, message: `${counted(count, 'sequence')} arrived.`, metrics }
  }
}
