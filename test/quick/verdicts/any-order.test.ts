// Whatever the order of writes, stalls and restarts, a verdict must be true of the model in model.ts.
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { useFakeClock, verdictOf } from './clock.js'
import { modelPipeline } from './model.js'

useFakeClock()

const event = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields })
const stage = fc.nat(1)
const write = event('write', { id: fc.constantFrom('a', 'b'), isDelete: fc.boolean() })
const hiccup = fc.oneof(
  event('deliver', { stage }),
  event('rush'),
  event('restart', { stage }),
  event('stall', { stage, ms: fc.constantFrom(20, 300) }),
  event('refuseLock'),
)
const outage = event('stall', { stage, ms: fc.constant(3_600_000) })
const scriptOf = (events) => fc.array(fc.array(events, { maxLength: 3 }), { maxLength: 40, size: 'max' })
const busy = scriptOf(fc.oneof(write, hiccup))
const quiet = scriptOf(hiccup)
const withOutage = scriptOf(fc.oneof({ arbitrary: fc.oneof(write, hiccup), weight: 30 }, outage))

/** Gives a row a new id after each delete, as a sequence does. */
function withoutReusedIds(moments) {
  const deletes = { a: 0, b: 0 }
  const renamed = ({ id, isDelete }) => `${id}${isDelete ? deletes[id]++ : deletes[id]}`
  return moments.map((events) =>
    events.map((one) => (one.type === 'write' ? { ...one, id: renamed(one) } : one)),
  )
}

describe.for([
  { hasLog: true, own: true },
  { hasLog: true, own: false },
  { hasLog: false, own: true },
  { hasLog: false, own: false },
])('with a change log: $hasLog, on our own stack: $own', (shape) => {
  /** `judge` is given the verdict on each script. With `loses`, the last stage drops one earlier insert. */
  function forAny(scripts, { loses = false, numRuns = 300, timeout = undefined }, judge) {
    const backlogs = fc.array(fc.oneof(write, hiccup), { maxLength: 6 })
    const property = fc.asyncProperty(
      backlogs,
      scripts,
      fc.boolean(),
      async (earlier, later, readsTargetFirst) => {
        const moments = [[...earlier, ...(loses ? [{ type: 'write', id: 'lost' }] : [])], ...later]
        // Without a log, an id that keeps coming back is the known limit at the end of this file.
        const [backlog, ...script] = shape.hasLog ? moments : withoutReusedIds(moments)
        const lost = loses ? backlog.at(-1).id : undefined
        const pipeline = modelPipeline({ ...shape, backlog, script, lost, readsTargetFirst })
        const verdict = await verdictOf({ route: pipeline.route, timeout }, pipeline.look)
        if (verdict.status === 'ok') expect(pipeline.unconfirmed()).toEqual([])
        judge(verdict, lost)
      },
    )
    return fc.assert(property, { seed: 1, numRuns })
  }

  test('a sound pipeline is ok, and only once its last stage has passed', () =>
    forAny(busy, { numRuns: 1000 }, ({ status }) => expect(status).toBe('ok')))

  test('a sound pipeline with an outage is at worst lagging', async () => {
    const seen = new Set()
    await forAny(withOutage, { timeout: 5000, numRuns: 150 }, ({ status }) => {
      expect(status).toBeOneOf(['ok', 'lagging'])
      seen.add(status)
    })
    expect(seen.size).toBe(2)
  })

  test('a loss in a quiet pipeline fails, with that row alone', () =>
    forAny(quiet, { loses: true }, (verdict, id) =>
      expect(verdict).toMatchObject({ status: 'fail', findings: [{ kind: 'missing', key: { id } }] }),
    ))

  test('a loss among other writes fails, and no row that is on its way is blamed', () =>
    forAny(busy, { loses: true }, (verdict, id) =>
      expect(verdict).toMatchObject({ status: 'fail', findings: [{ kind: 'missing', key: { id } }] }),
    ))
})

// The limit in docs/barrier.md. With no log and no lock, only Postgres's count of deletes shows a row that came
// and went, and that count can be a second late. The model's fingerprint has none.
test('a key that comes and goes unseen during two comparisons in a row is taken for a loss', async () => {
  const [comes, goes] = [false, true].map((isDelete) => [{ type: 'write', id: 'a', isDelete }])
  const comparison = [[], comes, [], goes]
  const script = [...comparison, [], [], ...comparison]
  const { route, look } = modelPipeline({ hasLog: false, own: false, backlog: [], script })
  expect(await verdictOf({ route }, look)).toMatchObject({ status: 'fail', findings: [{ key: { id: 'a' } }] })
})
