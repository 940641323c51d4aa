import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { postToSlack } from '../../../src/clients/slack.js'
import { newsOf } from '../../../src/monitor/incidents.js'
import { changeState, emptyState, readState } from '../../../src/monitor/state.js'
import { prometheusText } from '../../../src/report/prometheus.js'
import { slackText } from '../../../src/report/slack.js'
import { testDatabase } from '../compare/tables.js'
import { monitorOf, startWebhook } from './runs.js'

const { db, url, table } = await testDatabase()
const { root, run, pair, connections } = monitorOf(url)

/** A pair whose target lacks a row until `mend`, watched with a state file and a webhook of its own. */
async function broken(...answers) {
  const [source, target] = [await table('id int', '(1), (2)'), await table('id int', '(1)')]
  const slack = await startWebhook(...answers)
  const options = {
    pairs: [await pair(source, target, { row_delta: {} })],
    alerts: { slack_webhook: slack.url },
    state: `${source.name}/state.json`,
  }
  return {
    slack,
    file: join(root, options.state),
    check: (more = {}) => run({ ...options, ...more }),
    mend: () => db.query(`INSERT INTO ${target.name} VALUES (2)`),
  }
}

describe('with a state file', () => {
  test('an incident is told once, and its recovery once', async () => {
    const { slack, check, mend } = await broken()
    await check()
    expect((await check()).results[0].status).toBe('fail')
    await mend()
    await check()
    await check()
    expect(slack.texts).toEqual([
      expect.stringMatching(
        /^🐤 \*CDCanary\* — 1 problem\(s\) in 1 check\(s\)\n🔴 `pair` row_delta: the row counts differ/,
      ),
      expect.stringMatching(/0 problem\(s\) in 1 check\(s\)\n✅ `pair` row_delta: recovered, open since 20/),
    ])
  })

  test('an alert that was not delivered is sent by the next run', async () => {
    const { slack, check } = await broken([404, {}, 'no_service'])
    expect(await check()).toMatchObject({
      notes: ['Slack alert failed: HTTP 404 (no_service)'],
      problems: [],
    })
    expect((await check()).notes).toEqual(['Slack alert sent'])
    await check()
    expect(slack.texts).toHaveLength(2)
  })

  test('runs that overlap tell it once, and leave one whole file', async () => {
    const { slack, check, file } = await broken()
    const reports = await Promise.all([check(), check(), check(), check()])
    expect(reports.flatMap(({ problems }) => problems)).toEqual([])
    expect(slack.texts).toHaveLength(1)
    expect(await readState(file)).toMatchObject({ version: 1, incidents: [{ check: 'row_delta' }] })
    expect(readdirSync(join(file, '..'))).toEqual(['state.json'])
  })

  test('no writer loses what another wrote, and the lock of a killed run is taken over', async () => {
    const file = join(root, 'shared.json')
    mkdirSync(`${file}.lock`)
    utimesSync(`${file}.lock`, 1, 1)
    const add = (name) =>
      changeState(file, async ({ tables }) => void tables.push({ pair: name, walk: {}, history: [] }))
    await add('a')
    await Promise.all([...'bcde'].map(add))
    expect((await readState(file)).tables.map(({ pair }) => pair).sort()).toEqual([...'abcde'])
  })

  test.for([
    ['cut short', '{"version":1,"pai', /not valid JSON/],
    ['of a later release', '{"version":2}', /upgrade vitest-cdc/],
  ])('a file that is %s is left alone, and the run still checks and alerts', async ([, text, cause]) => {
    const { slack, check, file } = await broken()
    mkdirSync(join(file, '..'))
    writeFileSync(file, text)
    expect(await check()).toMatchObject({
      results: [{ status: 'fail' }],
      problems: [{ message: expect.stringMatching(cause) }],
    })
    expect([slack.texts.length, readFileSync(file, 'utf8')]).toEqual([1, text])
  })
})

test('without one, every run alerts until all is well', async () => {
  const { slack, check, mend } = await broken()
  for (const step of [() => {}, () => {}, mend]) {
    await step()
    await check({ state: undefined })
  }
  expect(slack.texts).toHaveLength(2)
})

describe('what is news', () => {
  /** What each run tells, given its results as `check status`, and the minute at which it began. */
  function told(...runs) {
    let state = emptyState()
    return runs.map((run, at) => {
      const [lines, minute = at] = Array.isArray(run) ? run : [run]
      const results = lines.split(', ').map((line) => {
        const [check, status] = line.split(' ')
        return { check, status, pair: check === 'connection' ? 'shop' : 'shop.orders', message: '' }
      })
      const { alert, after } = newsOf(state, new Map([['shop', results]]), new Date(minute * 60_000))
      state = { ...state, ...after }
      const news = [
        ...alert.problems.map(({ check, status }) => `${check} ${status}`),
        ...alert.recovered.map(({ check }) => `${check} over`),
      ]
      return news.join(', ')
    })
  }

  test('a warning that grows, but not one that wavers', () => {
    expect(told('a warn', 'a fail', 'a warn', 'a fail', 'a ok')).toEqual([
      'a warn',
      'a fail',
      '',
      '',
      'a over',
    ])
  })
  test('an outage or a skip, which ends no incident', () => {
    expect(told('a fail', 'connection error', 'a skipped', 'a fail', 'a ok')).toEqual([
      'a fail',
      'connection error',
      'connection over',
      '',
      'a over',
    ])
  })
  test('a table that has come', () => {
    expect(told('table_presence fail', 'a ok')).toEqual(['table_presence fail', 'table_presence over'])
  })
  test('nothing from a slow run that a later one has overtaken', () => {
    expect(told(['a fail', 5], ['a ok', 4], ['a fail', 6])).toEqual(['a fail', '', ''])
  })
})

describe('Slack', () => {
  const now = { 'retry-after': '0' }

  test('a rate limit and a passing failure are waited out', async () => {
    const { url, texts } = await startWebhook([429, now], [503, now])
    await postToSlack(url, 'hello')
    expect(texts).toEqual(['hello', 'hello', 'hello'])
  })

  test.for([
    ['three failures', Array(3).fill([500, now]), 3, 'HTTP 500 (ok)'],
    ['a limit of an hour', [[429, { 'retry-after': '3600' }, 'rate_limited']], 1, 'HTTP 429 (rate_limited)'],
    ['a redirect', [[302, { location: '/elsewhere' }, '']], 1, 'HTTP 302'],
    ['a page that quotes the address', [[403, {}, '<p>/hook-secret</p>']], 1, 'HTTP 403'],
  ])('it gives up on %s', async ([, answers, posts, message]) => {
    const { url, texts } = await startWebhook(...answers)
    await expect(postToSlack(url, 'hello')).rejects.toMatchObject({ message })
    expect(texts).toHaveLength(posts)
  })

  test('it gives up on silence', async () => {
    await expect(postToSlack((await startWebhook([])).url, 'hello', 50)).rejects.toThrow('no answer within')
  })

  test("a table's name stays text, and a long alert is cut", () => {
    const problem = { status: 'fail', pair: '`<!channel>', check: 'c', message: `a\n&b${'x'.repeat(9000)}` }
    const text = slackText({ checks: 99, problems: Array(99).fill(problem), recovered: [], ongoing: 0 })
    expect(text.split('\n')[1]).toMatch(/^🔴 `'&lt;!channel&gt;` c: a &amp;bx+…$/)
    expect(text).toMatch(/… and 49 more$/)
    expect(text.length).toBeLessThan(40_000)
  })

  test('an alert has no password', async () => {
    const { slack, check } = await broken()
    await check({ connections: { ...connections, source: { ...connections.source, password: 'hunter2' } } })
    expect(slack.texts).toEqual([expect.stringContaining('⚠️ `pair` row_delta')])
    expect(slack.texts[0]).not.toContain('hunter2')
  })
})

describe('Prometheus', () => {
  test("a table's name stays one label", () => {
    const results = [{ check: 'row_delta', pair: 'a"\\\nb', status: 'ok', metrics: { delta: 0 } }]
    const text = prometheusText({ results, problems: [], startedAt: new Date(0), finishedAt: new Date(1) })
    expect(text.split('\n')).toContain(String.raw`vitest_cdc_row_delta_delta{pair="a\"\\\nb"} 0`)
  })

  test('a run that checked nothing does not look well', async () => {
    const plain = table('id int')
    await run({ pairs: [await pair(plain, plain, { freshness: {} })], prometheus: 'idle.prom' })
    expect(readFileSync(join(root, 'idle.prom'), 'utf8')).toContain('\nvitest_cdc_exit_code 2\n')
  })
})
