import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import fc from 'fast-check'
import { SaxesParser } from 'saxes'
import { beforeEach, expect, test } from 'vitest'
import { junitReport } from '../../../src/report/junit.js'
import { writeReports } from '../../../src/report/run.js'
import { maskSecrets } from '../../../src/report/secrets.js'
import { failing, passing, run, runWith } from '../../support/report-samples.js'

let root = ''
beforeEach(() => {
  root = realpathSync(mkdtempSync(join(tmpdir(), 'cdc-report-')))
  return () => rmSync(root, { recursive: true })
})

async function written(report, options) {
  const folder = await writeReports(report, { root, ...options })
  const files = readdirSync(folder, { recursive: true }).filter((name) => name !== 'logs')
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name), 'utf8')]))
}

function logFolder(text) {
  mkdirSync(join(root, 'stack'), { recursive: true })
  writeFileSync(join(root, 'stack/connect.log'), text)
  return join(root, 'stack')
}

/** Throws unless the XML is well-formed. */
function elements(xml) {
  const found = []
  const parser = new SaxesParser()
  parser.on('opentag', ({ name, attributes }) => found.push({ element: name, ...attributes }))
  parser.write(xml).close()
  return found
}

test('runs in the same second get a folder each, and latest follows', async () => {
  const folders = await Promise.all([1, 2, 3].map(() => writeReports(run([passing]), { root })))
  expect(folders.map((folder) => basename(folder)).sort()).toEqual([
    '20260301_120000',
    '20260301_120000_2',
    '20260301_120000_3',
  ])
  const last = await writeReports(run([passing]), { root })
  expect(realpathSync(join(root, 'reports/latest'))).toBe(last)
  expect(readdirSync(join(root, 'reports'))).toHaveLength(5)
})

test('dir and formats choose where and what', async () => {
  expect(Object.keys(await written(run([passing]), { dir: 'a/b', formats: ['junit'] }))).toEqual([
    'junit.xml',
  ])
  expect(readdirSync(join(root, 'a/b/latest'))).toEqual(['junit.xml'])
})

test('what is in the way is named, and kept', async () => {
  writeFileSync(join(root, 'file'), '')
  await expect(writeReports(run([passing]), { root, dir: 'file' })).rejects.toThrow(
    'reports.dir: cannot write to',
  )
  mkdirSync(join(root, 'reports/latest/mine'), { recursive: true })
  await expect(writeReports(run([passing]), { root })).rejects.toThrow('cannot be made a link')
  expect(readdirSync(join(root, 'reports/latest'))).toEqual(['mine'])
})

test('the text report', async () => {
  const results = [
    { ...passing, ms: 1450, file: 'todos.test.ts', test: 'counts agree' },
    { ...failing, findings: failing.findings.slice(0, 1) },
  ]
  const connector = { given: { 'topic.prefix': 'cdc' }, added: { 'database.password': 'hunter2' } }
  const files = await written(run(results, { seed: 7, connector }))
  expect(files['report.txt']).toMatchInlineSnapshot(`
    "============================================================
    CDC PIPELINE VALIDATION REPORT
    ============================================================
    Generated: 2026-03-01 12:00:21 UTC
    Started: 2026-03-01 12:00:00 UTC
    Duration: 21.5 s
    Command: validate
    Replay: CDC_SEED=7 npx vitest-cdc validate

    SUMMARY
    ------------------------------------------------------------
    Result: Failed (1 of 2 checks did not pass)
    Total: 2
    Passed: 1
    Failed: 1
    Success rate: 50.0%

    CHECKS
    ------------------------------------------------------------
    Check: row_count_validation_todos
    Status: PASSED
    Pair: todos
    Test: todos.test.ts > counts agree
    Details: Both sides have 5 rows.

      Postgres ✓ 0/1A2B3C8 (3 ms) → Debezium ✓ 41 ms → Kafka ✓ offset 93 (6 ms) → Hudi ✓ 1.4 s
    Evidence: barrier
    Time: 1.4 s
    Metrics: pg_count=5, s3_count=5

    Check: data_integrity_validation_orders
    Status: FAILED
    Pair: orders
    Details: 3 of 1,204 rows differ. The pipeline had caught up, so waiting will not help.

        1 row  only in the target
           id=40  Kafka ✗ no delete event

      Postgres ✓ 0/1A2B3C8 (3 ms) → Debezium ✓ 41 ms → Kafka ✓ offset 93 (6 ms) → Hudi ✓ 2.1 s
    Evidence: barrier
    Metrics: source_rows=1204, target_rows=1205, missing=0, extra=1, changed=2, duplicate=0

    CONNECTOR SETTINGS, AS GIVEN
    ------------------------------------------------------------
    topic.prefix=cdc

    CONNECTOR SETTINGS, ADDED BY VITEST-CDC
    ------------------------------------------------------------
    database.password=********
    "
  `)
})

test('the JSON report is versioned and exact', async () => {
  const json = (await written(run([passing, failing], { logFolder: '/gone' })))['report.json']
  expect(JSON.parse(json)).toMatchObject({
    version: 1,
    startedAt: '2026-03-01T12:00:00.000Z',
    ok: false,
    summary: { total: 2, passed: 1, failed: 1 },
    results: [passing, { status: 'fail' }],
  })
  expect(json).toContain('9007199254740993')
})

test.each([
  ['no results', run([]), false],
  ['a problem', run([passing], { problems: [{ message: 'Kafka died.' }] }), false],
  ['a lagging check', run([{ ...passing, status: 'lagging' }]), false],
  ['an error where a failure was expected', run([{ ...passing, status: 'error', expected: '.not' }]), false],
  ['an expected failure', run([{ ...failing, expected: '.not' }]), true],
  ['only passes', run([passing]), true],
])('every format agrees on a run with %s', async (_, report, ok) => {
  const files = await written({ ...report, logFolder: logFolder('started') })
  expect(JSON.parse(files['report.json']).ok).toBe(ok)
  expect(files['report.txt']).toMatch(ok ? 'Result: Passed' : 'Result: Failed')
  expect(elements(files['junit.xml']).some(({ element }) => /failure|error/.test(element))).toBe(!ok)
  expect(files['index.html']).toContain(ok ? '<h1>✓ Passed' : '<h1>✗ Failed')
  expect(files['summary.md']).toContain(ok ? 'validation: Passed' : 'validation: Failed')
  expect(files['logs/connect.log']).toBe(ok ? undefined : 'started')
})

test('JUnit counts failures and errors apart', () => {
  const results = [
    { ...passing, ms: 1500, file: 'a.test.ts', test: 'a' },
    failing,
    { ...passing, status: 'error' },
  ]
  expect(
    elements(junitReport(run(results, { problems: [{ message: 'Kafka died.\nIts log…' }] }))),
  ).toMatchObject([
    { element: 'testsuites', tests: '4', failures: '1', errors: '2', time: '21.500' },
    { element: 'testsuite' },
    { name: 'a > row_count_validation_todos', file: 'a.test.ts', time: '1.500' },
    { name: 'data_integrity_validation_orders', classname: 'orders' },
    { element: 'failure', message: failing.message },
    { element: 'testcase' },
    { element: 'error' },
    { name: 'run' },
    { element: 'error', message: 'Kafka died.' },
  ])
})

test('JUnit stays well-formed whatever the data', () => {
  const awkward = fc.constantFrom(...'<>&"\'\0\u000b\u001b\uffff\ufffe', ']]>', '\ud800', '\udc00', '<a/>')
  const text = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: 'binary', maxLength: 2 })) })
  fc.assert(
    fc.property(text, (text) => elements(junitReport(runWith(text))).length === 6),
    { seed: 1, numRuns: 300 },
  )
})

test('no file holds a password', async () => {
  const url = 'postgres://cdc:hunter2@db:5432/shop'
  const given = {
    'database.password': 'hunter2',
    'producer.override.sasl.jaas.config': 'Plain required username="a" password="hunter2";',
    'value.converter.basic.auth.user.info': 'a:hunter2',
    'schema.registry.url': 'https://a:hunter2@registry',
    'key.converter': 'JsonConverter',
  }
  const report = run([{ ...failing, message: url }], {
    connector: { given, added: given },
    problems: [{ message: `No answer from ${url}` }],
    logFolder: logFolder(`Connecting to ${url}`),
  })
  const all = Object.values(await written(report)).join()
  expect(all).not.toContain('hunter2')
  expect(all).toContain('key.converter=JsonConverter')
})

test.each([
  ['postgres://a:p@ss@db/x', 'postgres://a:********@db/x'],
  ['jdbc:postgresql://db/x?password=abc&ssl=true', 'jdbc:postgresql://db/x?password=********&ssl=true'],
  ['{"database.password": "a b"}', '{"database.password": ********}'],
  ['\tdatabase.password = abc', '\tdatabase.password = ********'],
  ['fs.s3a.secret.key=abc', 'fs.s3a.secret.key=********'],
  [
    'FATAL: password authentication failed at http://db:5432/a@b',
    'FATAL: password authentication failed at http://db:5432/a@b',
  ],
])('masking %s', (text, masked) => {
  expect(maskSecrets(text)).toBe(masked)
})

test('a redacted report has no logs', async () => {
  const files = await written(run([failing], { logFolder: logFolder('a row') }), { redact: ['email'] })
  expect(Object.keys(files)).not.toContain('logs/connect.log')
})
