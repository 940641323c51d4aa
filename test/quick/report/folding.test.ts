import { execaSync } from 'execa'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { foldResults } from '../../../src/report/folding.js'
import { htmlReport } from '../../../src/report/html/page.js'
import { jsonReport } from '../../../src/report/json.js'
import { junitReport } from '../../../src/report/junit.js'
import { markdownReport } from '../../../src/report/markdown.js'
import { replayCommand } from '../../../src/report/summary.js'
import { outcomeText, resultLines } from '../../../src/report/terminal.js'
import { textReport } from '../../../src/report/text.js'
import { changed, failing, lagging, ofTable, passing, run, skipped } from '../../support/report-samples.js'

const forReaders = {
  terminal: (report) => outcomeText(report, false),
  text: textReport,
  markdown: markdownReport,
  html: (report) => htmlReport(report, []),
}
const times = (text, part) => text.split(part).length - 1
const names = Array.from({ length: 175 }, (_, index) => `t${index}`)
const large = run([...names.map(lagging), skipped, ofTable(passing, 'todos')])

test.each(Object.entries(forReaders))('%s says a fault once, with every table that has it', (_, format) => {
  const text = format(large).replace(/<a .*?<\/a>/g, '')
  expect(times(text, 'The pipeline is lagging')).toBe(1)
  expect(names.filter((name) => !new RegExp(`public\\.${name}\\b`).test(text))).toEqual([])
  expect(text).toContain(skipped.message)
  expect(text).toContain('175 of 176 checks did not pass, 1 skipped')
})

test('JSON and JUnit keep every result, and a skipped one is no failure', () => {
  expect(JSON.parse(jsonReport(large)).results).toHaveLength(177)
  expect(junitReport(large)).toContain('tests="177" failures="175" errors="0" skipped="1"')
})

test('a skip that was said whole on its line is not said again', () => {
  const long = { ...ofTable(skipped, 'long'), message: 'One line.\nAnother line.' }
  const text = outcomeText(run([passing, skipped, ofTable(skipped, 'other'), long]), true)
  expect(text).not.toContain(skipped.message)
  expect(text).toContain('Another line.')
})

test('a terminal ends with the failures, and with a row of each table', () => {
  const cell = { name: 'note', source: 'a', target: 'b' }
  const wrong = (table, id) =>
    ofTable({ ...failing, stages: [], findings: [changed(id, [cell])], metrics: {} }, table)
  const results = [wrong('orders', 1), lagging('a'), wrong('items', 2), lagging('b'), skipped, passing]
  expect(
    outcomeText(run(results, { seed: 7, args: ['validate', '--init', 'my db'] }), true),
  ).toMatchInlineSnapshot(`
    "
    … LAGGING  row_count_validation_a  public.a → s3://lake/a

    The pipeline is lagging: after 120.0 s, Hudi has committed 0 of 1 records of cdc.public.a.

    The same in 1 more table:
      public.b

    Postgres ✓ 0/1A2B3C8 (3 ms) → Debezium ✓ 41 ms → Kafka ✓ offset 93 (6 ms) → Hudi ✗ has committed 0 of 1 records of cdc.public.a (120.0 s)

    ✗ FAIL  data_integrity_validation_orders  public.orders → s3://lake/orders

    3 of 1,204 rows differ. The pipeline had caught up, so waiting will not help.

      1 row  with different values
         id=1  note  source 'a'  target 'b'

    The same in 1 more table:
      public.items  1 row  id=2  note  source 'a'  target 'b'

    Replay: CDC_SEED=7 npx vitest-cdc validate --init 'my db'
    Failed (4 of 5 checks did not pass, 1 skipped)"
  `)
})

test('a loss that several checks find is one fault', () => {
  const again = {
    ...failing,
    check: 'change_propagation_validation_orders',
    message: '1 of 3 changed rows differs.',
  }
  expect(foldResults([failing, again])).toHaveLength(1)
})

test('each table keeps its own figures', () => {
  const behind = (table, minutes) =>
    ofTable({ ...passing, status: 'fail', message: `${minutes} min behind`, metrics: { minutes } }, table)
  expect(textReport(run([behind('a', 7), behind('b', 900)]))).toMatch(
    /1 more table:\s+public\.b +900 min behind/,
  )
})

test('a line refers to the table that had its fault first', () => {
  const lines = ['a', 'b'].map(lagging).map(resultLines())
  expect(lines).toEqual([
    expect.stringContaining('is lagging'),
    expect.stringMatching(/public\.b.* as for public\.a$/),
  ])
})

test('faults that differ in more than a table and numbers stay apart', () => {
  const error = (table, message) => ofTable({ ...passing, status: 'error', message }, table)
  const inColumn = (name) => ({ ...failing, findings: [changed(1, [{ name, source: 1, target: 2 }])] })
  const stalled = { ...lagging('b'), stages: [{ stage: 'Debezium', passed: false, detail: '', ms: 1 }] }
  const results = [
    error('a', 'Cannot read a: permission denied for 1 column.'),
    error('b+', 'Cannot read b+: permission denied for 12 columns.'),
    error('c', 'Cannot read c: the file is torn.'),
    ...[failing, inColumn('c1'), inColumn('c2'), lagging('a'), stalled],
  ]
  expect(foldResults(results).map((fold) => fold.length)).toEqual([1, 1, 2, 1, 1, 1, 1])
})

test.each(['text', 'markdown', 'html'])("%s has a dead service's log once", (name) => {
  const message = 'writer exited with code 1. Its log ends:\n  | Starting\n  | OutOfMemoryError'
  const problems = [{ message }, { message: `Cannot sync: ${message}`, test: 'arrives' }]
  const report = run([{ ...passing, status: 'error', message }], { problems })
  expect(times(forReaders[name](report), 'OutOfMemoryError')).toBe(1)
})

test('a shell reads the replay command as the arguments that the run had', () => {
  const word = fc.string({ unit: fc.constantFrom(...'a -=~*?$`\\\'"#;&|(){}!é\n') })
  const property = fc.property(fc.array(word, { minLength: 10 }), (args) => {
    const words = replayCommand({ command: 'validate', seed: 1, args }).replace(
      'CDC_SEED=1 npx vitest-cdc',
      '',
    )
    expect(
      execaSync('sh', ['-c', `printf '%s\\0'${words}`])
        .stdout.split('\0')
        .slice(0, -1),
    ).toEqual(args)
  })
  fc.assert(property, { seed: 1, numRuns: 20 })
})
