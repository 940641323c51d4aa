import { expect, onTestFinished, test } from 'vitest'
import { hideQuotedValues } from '../../../src/model/quoted-values.js'
import { resultsJson } from '../../../src/report/json.js'
import { outgoing } from '../../../src/report/output.js'
import { prometheusText } from '../../../src/report/prometheus.js'
import { redactResult } from '../../../src/report/redact.js'
import { slackText } from '../../../src/report/slack.js'
import { changed, failing, run } from '../../support/report-samples.js'

const forms = [
  'postgres://u:X@db/shop',
  'postgres:/u:X@db/shop',
  '"postgresql://u:X@db:5432/shop"',
  "'mysql://me@corp:X@db/shop'",
  's3://key:X@bucket/lake',
  'https://:X@[::1]:8083',
  "host=db password='X' user=u",
]
const passwords = [
  'hunter2',
  'hun@ter2',
  'hun/ter2',
  'hun#ter2',
  'hun?ter2',
  'hun ter2',
  'h@u/n#t:er?2',
  '12#hunter',
]

test.each(forms)('no password is left in %s', (form) => {
  for (const password of passwords) {
    const masked = form.replace("'X'", 'X').replace('X', '********')
    expect(outgoing(`Cannot use ${form.replace('X', password)}: no answer.`)).toBe(
      `Cannot use ${masked}: no answer.`,
    )
  }
})

test.each([
  ['jdbc:postgresql://db/x?password=a;b,c&d&ssl=true', 'jdbc:postgresql://db/x?password=********&ssl=true'],
  ["host=db password='a\\' b' user=u", 'host=db password=******** user=u'],
  ['host=db password = a\\ b user=u', 'host=db password = ******** user=u'],
  ['https://s3/a?X-Amz-Signature=abc', 'https://s3/a?X-Amz-Signature=********'],
  ['postgres://a:b@one, mysql://c:d@two', 'postgres://a:********@one, mysql://c:********@two'],
])('%s', (text, masked) => {
  expect(outgoing(text)).toBe(masked)
})

test.each([
  'Cannot connect to mysql://db:3306: Access denied for root@localhost',
  'Cannot connect to mysql://db: Access denied for root@localhost',
  'Write postgres://user:password@host:port/database',
  'postgres://u@db:5432/shop has no row for ann@example.com',
  'http://[::1]:8083 does not know ann@example.com',
])('an address without a password stays: %s', (text) => {
  expect(outgoing(text)).toBe(text)
})

const url = 'postgres://u:hunter2@db/shop'
const stages = [{ stage: 'Postgres', passed: false, detail: url, ms: 1 }]
const result = { ...failing, pair: url, message: `"password": "hunter2" at ${url}`, stages, findings: [] }

test('Slack and Prometheus get none', () => {
  const alert = { checks: 1, problems: [result], recovered: [], ongoing: 0 }
  for (const text of [slackText(alert), prometheusText(run([result]))]) {
    expect(text).toContain('postgres://u:********@db/shop')
    expect(text).not.toContain('hunter2')
  }
})

test('JSON stays valid, and the values of findings stay exact', () => {
  const findings = [changed('token=1', [{ name: 'link', source: 'https://a:b@c', target: 'password=x' }])]
  const json = resultsJson(outgoing([{ ...result, findings }]))
  expect(JSON.parse(json)[0].findings).toEqual(findings)
  expect(json).not.toContain('hunter2')
})

test("under redact, a service's log and a metric that is a row's value stay out", () => {
  const death =
    'writer exited with code 1. Its log ends:\n  | Bad row: alice\n  | Caused by: alice\nRestart it.'
  expect(outgoing(death)).toBe(death)
  hideQuotedValues(['email'])
  onTestFinished(() => hideQuotedValues(false))
  expect(outgoing(death)).toMatch(/^writer exited.*\n {2}\| \[redacted\].*\nRestart it\.$/)
  const recency = {
    ...failing,
    check: 'recency_validation_t',
    metrics: { max: '2026-03-01', age_minutes: 3 },
  }
  expect(redactResult(recency, true).metrics).toEqual({ age_minutes: 3 })
})
