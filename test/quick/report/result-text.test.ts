import { describe, expect, test } from 'vitest'
import { resultsJson } from '../../../src/report/json.js'
import { redactResult } from '../../../src/report/redact.js'
import { formatLine, formatResult } from '../../../src/report/result-text.js'
import { changed, failing, passing } from '../../support/report-samples.js'

const withFindings = (findings, metrics = {}) => ({ ...failing, message: '', stages: [], metrics, findings })
const shown = (source, target) => formatResult(withFindings([changed(1, [{ name: 'c', source, target }])]))

test('a failure', () => {
  expect(formatResult(failing, { seed: 0, report: 'reports/latest/index.html' })).toMatchInlineSnapshot(`
    "3 of 1,204 rows differ. The pipeline had caught up, so waiting will not help.

      2 rows  a large value was overwritten by Debezium's placeholder
         id=17  note  source 'Leave at the door'  target '__debezium_unavailable_value'
         id=9007199254740993  note  source 'Leave at the door'  target '__debezium_unavailable_value'
         Postgres leaves an unchanged TOAST value out of an update. Set REPLICA IDENTITY FULL on the table,
         or have the writer keep the stored value.
      1 row   only in the target
         id=40  Kafka ✗ no delete event

    Postgres ✓ 0/1A2B3C8 (3 ms) → Debezium ✓ 41 ms → Kafka ✓ offset 93 (6 ms) → Hudi ✓ 2.1 s
    Replay: CDC_SEED=0   Report: reports/latest/index.html"
  `)
})

test('a stalled stage', () => {
  const stages = [failing.stages[0], { stage: 'Hudi', passed: false, detail: 'at offset 3 of 9', ms: 30_000 }]
  expect(formatResult({ ...passing, message: 'Not caught up.', stages })).toBe(
    'Not caught up.\n\nPostgres ✓ 0/1A2B3C8 (3 ms) → Hudi ✗ at offset 3 of 9 (30.0 s)',
  )
})

test('findings about the schema, duplicates and rows without a key', () => {
  const about = (kind, more) => ({ kind, key: null, cause: 'unexplained', ...more })
  const findings = [
    about('missing_column', { columns: [{ name: 'phone', source: 'text', target: null }] }),
    about('duplicate', { key: { id: 3 }, count: { source: 1, target: 2 } }),
    about('missing', { key: { v: 'a' }, count: { source: 5, target: 1 } }),
    about('missing_table', { detail: 'No topic carries it.' }),
  ]
  expect(formatResult(withFindings(findings, { missing: 4 }))).toMatchInlineSnapshot(`
    "  4 rows    missing from the target
         v='a'  source ×5, target ×1
      1 column  missing from the target
         phone  source text  target none
      1 row     with a key that is there more than once
         id=3  source ×1, target ×2
      1 table   missing from the target
         No topic carries it."
  `)
})

test('a sample does not pass for the whole', () => {
  const findings = Array.from({ length: 20 }, (_, id) => ({
    kind: 'missing',
    key: { id },
    cause: 'unexplained',
  }))
  const lines = formatResult(withFindings(findings, { missing: 1_000_000 })).split('\n')
  expect(lines[0]).toBe('  20+ rows  missing from the target')
  expect(lines).toHaveLength(7)
})

test.each([
  [null, 'NULL', "source NULL  target 'NULL'"],
  [1, '1', "source 1  target '1'"],
  [0, -0, 'source 0  target -0'],
  ['a\nb', 'a\\nb', "source 'a\\nb'  target 'a\\\\nb'"],
  ['a b', 'a\u00a0b\u001b[0m', "source 'a b'  target 'a\\u{a0}b\\u{1b}[0m'"],
  [Uint8Array.of(1, 255), [1n, null], 'source \\x01ff  target [1,null]'],
])('%o and %o look different', (source, target, text) => {
  expect(shown(source, target)).toContain(text)
})

test('long values are cut around their first difference', () => {
  const long = (middle) => `${'🙂'.repeat(5000)}${middle}${'z'.repeat(5000)}`
  const [, source, target] = shown(long('A'), long('B')).split('\n')
  expect(source).toBe(`     id=1  c  source …${'🙂'.repeat(20)}A${'z'.repeat(39)}…`)
  expect(target).toBe(`              target …${'🙂'.repeat(20)}B${'z'.repeat(39)}…`)
})

test('lines align', () => {
  const lines = [passing, { ...failing, message: 'First.\nSecond.' }].map(formatLine)
  expect(lines[0].indexOf('Both sides')).toBe(lines[1].indexOf('First.'))
  expect(lines[1]).toMatch(/^✗ FAIL +data_integrity_validation_orders +orders +First\.$/)
})

test('--json has the fields of the contract, and every digit', () => {
  const json = resultsJson([{ ...failing, test: 'a' }])
  expect(Object.keys(JSON.parse(json)[0]).join()).toBe('check,pair,status,message,metrics,findings,evidence')
  expect(json).toContain('"key":{"id":9007199254740993}')
})

describe('redact', () => {
  const cells = [
    { name: 'Email', source: 'a@example.com', target: null },
    { name: 'plan', source: 'free', target: 'paid' },
  ]
  const result = withFindings([{ ...changed(1, cells), key: { id: 7, email: 'a@example.com' } }])

  test.each(['email', 'users.EMAIL'])('%s hides that column in keys and cells', (name) => {
    const text = formatResult(redactResult(result, [name]))
    expect(text).not.toContain('example.com')
    expect(text).toContain('id=7, email=[redacted]  Email  source [redacted]  target [redacted]')
    expect(text).toContain("source 'free'  target 'paid'")
    expect(formatResult(result)).toContain('example.com')
  })

  test('true hides all values, but not type names', () => {
    expect(resultsJson([redactResult(result, true)])).not.toMatch(/example|free|paid|7/)
    const types = withFindings([{ ...changed(1, cells), key: null, kind: 'column_type' }])
    expect(redactResult(types, true)).toEqual(types)
  })

  test('a value that an error quotes is hidden', () => {
    const message = "Conversion Error: Could not convert string 'a@example.com' to INT32"
    expect(redactResult({ ...result, message }, ['email']).message).toBe('Conversion Error: [redacted]')
  })

  test.each([[false], [undefined], [[]]])('%j hides nothing', (redact) => {
    expect(redactResult(result, redact)).toBe(result)
  })
})
