// A pipeline in miniature, on a clock of its own: seeded writes, and a target that commits them late, in batches.
import fc from 'fast-check'
import { afterAll, expect, test, vi } from 'vitest'
import { countsOf, watch } from '../../../src/checks/live/watch.js'

const advance = (ms) => void vi.setSystemTime(Date.now() + ms)
// Each timer fires as soon as it is the next, and moves the clock on to its time.
vi.useFakeTimers().setTimerTickMode('nextTimerAsync')
afterAll(() => vi.useRealTimers())

const patience = 30_000
const start = 100_000
const sourceSchema = { columns: [{ name: 'id', type: { kind: 'integer', bits: 32 } }], key: ['id'] }

/** Each write is `[time, id, row]`, where no row is a delete. The target has not heard of those that are `lost`. */
function pipeline({ writes, lost = [], lag, batch, lookMs, stopsAt = Number.POSITIVE_INFINITY }) {
  const stateAt = (log, time) => new Map(log.filter(([at]) => at <= time).map(([, id, row]) => [id, row]))
  const all = [...writes, ...lost].sort(([a], [b]) => a - b)
  vi.setSystemTime(start)
  return async ({ keys }) => {
    const source = stateAt(all, Date.now())
    advance(lookMs)
    const target = stateAt(writes, Math.min(Math.floor((Date.now() - lag) / batch) * batch, stopsAt))
    const ids = new Set(keys?.map(({ id }) => id) ?? [...source.keys(), ...target.keys()])
    const findings = [...ids].flatMap((id) => {
      const [ours, theirs, key] = [source.get(id), target.get(id), { id }]
      if (!ours || !theirs) return ours || theirs ? { kind: ours ? 'missing' : 'extra', key } : []
      const names = Object.keys(ours).filter((name) => ours[name] !== theirs[name])
      const columns = names.map((name) => ({ name, source: ours[name], target: theirs[name] }))
      return columns.length > 0 ? { kind: 'changed', key, columns } : []
    })
    const metrics = { source_rows: source.size, target_rows: target.size, ...countsOf(findings) }
    return { equal: findings.length === 0, findings, metrics, sourceSchema }
  }
}

/** Rows 1 to 300 are inserted, updated and deleted. A few are hot, and `flag` keeps coming back to its value. */
function traffic(seed, every) {
  const dice = fc.sample(fc.noBias(fc.nat(2 ** 20)), { seed, numRuns: Math.ceil(200_000 / every) })
  const flags = new Map()
  const writes = dice.map((die, at) => {
    const id = 1 + ((die >> 4) % (die % 4 === 0 ? 3 : 300))
    flags.set(id, !flags.get(id))
    return [50_000 + at * every, id, die % 16 === 1 ? undefined : { n: at, flag: flags.get(id) }]
  })
  return [[0, 0, { n: 0, flag: true }], ...writes]
}

const pipelines = fc.record({
  seed: fc.nat(),
  every: fc.integer({ min: 100, max: 3000 }),
  lag: fc.integer({ min: 0, max: 15_000 }),
  batch: fc.integer({ min: 1, max: 10_000 }),
  lookMs: fc.integer({ min: 10, max: 2000 }),
})
const forPipelines = (check) =>
  fc.assert(
    fc.asyncProperty(fc.noShrink(fc.noBias(pipelines)), ({ seed, every, ...rest }) =>
      check({ ...rest, writes: traffic(seed, every) }),
    ),
    { seed: 7, numRuns: 100 },
  )
const watched = (setting) => watch(pipeline(setting), undefined, { ms: patience })

test('a pipeline that is only late raises no alarm', async () => {
  let pending = 0
  await forPipelines(async (setting) => {
    const result = await watched(setting)
    expect(result).toMatchObject({ equal: true, findings: [] })
    pending += result.pending
  })
  expect(pending).toBeGreaterThan(100)
})

test.for([
  ['update', [start - 1, 0, { n: 1, flag: true }], 'changed'],
  ['insert', [start - 1, 999, { n: 1, flag: true }], 'missing'],
  ['delete', [start - 1, 0, undefined], 'extra'],
])('one lost %s is found among the rows in flight', ([, write, kind]) =>
  forPipelines(async (setting) => {
    const { findings, undecided } = await watched({ ...setting, lost: [write] })
    expect({ findings, undecided }).toMatchObject({
      findings: [{ kind, key: { id: write[1] } }],
      undecided: undefined,
    })
  }),
)

const steady = { writes: traffic(1, 200), lag: 2000, batch: 1000, lookMs: 100 }

test('a wrong column is found in a row whose other column never holds still', async () => {
  const row = (n, flag) => [50_000 + 100 * n, 0, { n, flag }]
  const [writes, lost] = [true, false].map((flag) => Array.from({ length: 2000 }, (_, n) => row(n, flag)))
  expect((await watched({ ...steady, writes, lost })).findings).toMatchObject([
    { key: { id: 0 }, columns: [{ name: 'flag' }] },
  ])
})

test.for([
  ['has stopped', { stopsAt: start - 5000 }],
  ['is slower than the patience', { lag: 45_000 }],
])('a pipeline that %s is neither passed nor blamed for its rows', async ([, fault]) => {
  expect(await watched({ ...steady, ...fault })).toMatchObject({
    equal: false,
    findings: [],
    undecided: 'The pipeline has not caught up with the first look.',
  })
})
