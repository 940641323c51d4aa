import fc from 'fast-check'
import { marked } from 'marked'
import { expect, test } from 'vitest'
import { markdownReport } from '../../../src/report/markdown.js'
import { failing, passing, run, runWith } from '../../support/report-samples.js'

const outsideCode = (report) => marked.parse(markdownReport(report)).replace(/<code.*?<\/code>/gs, '<code/>')

test('a summary', () => {
  const results = [passing, { ...failing, findings: failing.findings.slice(0, 1), stages: [] }]
  expect(markdownReport(run(results, { seed: 7, command: 'vitest' }))).toMatchInlineSnapshot(`
    "## ❌ CDC validation: Failed (1 of 2 checks did not pass)

    ### FAILED \`data_integrity_validation_orders\`

    \`orders\`

    \`\`\`text
    3 of 1,204 rows differ. The pipeline had caught up, so waiting will not help.

      1 row  only in the target
         id=40  Kafka ✗ no delete event
    \`\`\`

    <details><summary>1 check passed</summary>

    \`\`\`text
    ✓ ok       row_count_validation_todos                  todos             Both sides have 5 rows.
    \`\`\`

    </details>

    Replay: \`CDC_SEED=7 npx vitest run\`
    "
  `)
})

test("users' text stays inside code", () => {
  const awkward = fc.constantFrom(
    ...'`\n\r |#*\\<',
    '```',
    '~~~',
    '</details>',
    '@team',
    '[a](b)',
    'www.example.com',
  )
  const plain = outsideCode(runWith('a'))
  const property = fc.property(fc.string({ unit: awkward, minLength: 1 }), (text) => {
    expect(outsideCode(runWith(text))).toBe(plain)
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

test('a large run fits in a comment', () => {
  const long = (_, at) => ({ ...failing, check: 'c'.repeat(9000), message: `\nm${at}`.repeat(3000) })
  const summary = markdownReport(run([...Array.from({ length: 500 }, long), ...Array(5000).fill(passing)]))
  expect(summary.length).toBeLessThan(65_536)
  expect(summary).toContain('And 490 more')
})
