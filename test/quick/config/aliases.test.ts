import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadMonitor } from '../../../src/config/monitor-load.js'
import { testFolder } from '../../unit/monitor/runs.js'

const file = join(testFolder(), 'monitor.yml')
function load(lines) {
  writeFileSync(file, lines.join('\n'))
  return loadMonitor(file)
}
const times = (count, line) => Array.from({ length: count }, (_, at) => line(at))

test.for(['*c', '{ <<: *c, null_rate: {} }'])('a thousand pairs may have checks: %s', async (checks) => {
  const { pairs } = await load([
    'x-checks: &c { row_delta: { tolerance_pct: 1 } }',
    'x-end: &end { connection: lake, table: t }',
    'connections: { lake: { type: lake, url: . } }',
    'pairs:',
    ...times(1000, () => `  - { source: *end, target: *end, checks: ${checks} }`),
  ])
  expect(pairs[999].checks.row_delta).toEqual({ tolerance_pct: 1 })
})

const tenOf = (at) => times(10, () => `*a${at}`)

test.for([
  [
    'nested aliases',
    ['x-0: &a0 [lol]', ...times(12, (at) => `x-${at + 1}: &a${at + 1} [${tenOf(at)}]`)],
    ':7: the aliases expand to over 1,000,000 values',
  ],
  [
    'nested merges',
    ['x-0: &a0 { a: 1 }', ...times(12, (at) => `x-${at + 1}: &a${at + 1} { <<: [${tenOf(at)}] }`)],
    'the aliases expand',
  ],
  [
    'a long text used often',
    [`x-0: &a0 ${'x'.repeat(100_000)}`, `pairs: [${times(2000, () => '*a0')}]`],
    'the aliases expand',
  ],
  ['a list within itself', ['pairs: &p [*p]'], ':1: *p is used inside its own anchor'],
  ['a merge of itself', ['x-a: &a 1', 'connections: &a', '  <<: *a'], ':3: *a is used inside its own anchor'],
  ['a merge of a number', ['x-a: &a 1', 'connections: { <<: *a }'], 'not valid YAML: Merge'],
])('%s: refused with a message', async ([, lines, message]) => {
  await expect(load(lines)).rejects.toMatchObject({
    name: 'CdcError',
    message: expect.stringContaining(message),
  })
})
