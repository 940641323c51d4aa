import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { type Browser, launch } from 'puppeteer-core'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import which from 'which'
import { htmlReport } from '../../../src/report/html/page.js'
import { writeReports } from '../../../src/report/run.js'
import {
  changed,
  failing,
  lagging,
  ofTable,
  passing,
  run,
  runWith,
  skipped,
  stages,
} from '../../support/report-samples.js'

const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => which.sync(name, { nothrow: true }))
  .find(Boolean)

test('a page stays small however many rows differ, and its counts stay exact', () => {
  const cells = [{ name: 'c', source: 'a'.repeat(10_000), target: 'b' }]
  const findings = Array.from({ length: 100_000 }, (_, id) => changed(id, cells))
  const html = htmlReport(run([{ ...failing, findings, metrics: { changed: 1_000_000 } }]), [])
  expect(html.length).toBeLessThan(30_000)
  expect(html).toContain('<dd>1,000,000</dd>')
})

describe.skipIf(!executablePath)('in Chromium (skipped when none is on PATH)', () => {
  let root = ''
  let browser: Browser
  beforeAll(async () => {
    root = mkdtempSync(join(tmpdir(), 'cdc-html-'))
    // Chromium's sandbox does not start as root. No name resolves, so the browser reaches no host.
    const args = ['--no-sandbox', '--host-resolver-rules=MAP * ~NOTFOUND']
    browser = await launch({ executablePath, pipe: true, args })
    return async () => {
      await browser.close()
      rmSync(root, { recursive: true })
    }
  })

  async function open(report) {
    const page = await browser.newPage()
    onTestFinished(() => page.close())
    const requests = []
    page.on('request', (request) => requests.push(request.url()))
    await page.goto(pathToFileURL(join(await writeReports(report, { root }), 'index.html')).href)
    // biome-ignore lint/performance/useDomNodeTextContent: only what a reader sees should count
    const texts = (selector) => page.$$eval(selector, (all) => all.map((element) => element.innerText))
    return { page, requests, texts }
  }

  test('the verdict comes first, and nothing else is loaded', async () => {
    const { requests, texts } = await open(run([passing, failing], { seed: 7 }))
    expect((await texts('body'))[0]).toMatch(
      /^✗ Failed \(1 of 2 checks did not pass\)\s+Replay: CDC_SEED=7 npx/,
    )
    expect(requests).toHaveLength(1)
  })

  test('it opens with one row a table, and a fault leads to its one card', async () => {
    const passes = ['a', 'b', 'settings'].flatMap((table) => [
      ofTable(passing, table),
      ofTable(passing, table),
    ])
    const { page, texts } = await open(run([...passes, skipped, lagging('b'), lagging('c'), failing]))
    expect((await texts('h2'))[0]).toBe('Tables 2 of 5 without a fault')
    expect(
      (await texts('.overview tr:has(.badge)')).map((row) => row.split('\t').slice(0, 2).join(' ')),
    ).toEqual([
      'FAILED orders',
      'LAGGING public.b',
      'LAGGING public.c',
      'PASSED public.settings',
      'PASSED public.a',
    ])
    expect(await texts('.check .badge')).toEqual(['FAILED', 'LAGGING', 'SKIPPED'])
    await page.click('.overview tr:nth-child(3) a')
    expect((await texts(':target'))[0]).toContain('of 2 tables: public.b, public.c')
  })

  test('findings show their cause, their journey and the characters that differ', async () => {
    const cell = { name: 'at', source: '2024-03-01T12:00:00.123457', target: '2024-03-01T12:00:00.123456' }
    const { texts } = await open(run([{ ...failing, findings: [...failing.findings, changed(1, [cell])] }]))
    expect((await texts('h3'))[0]).toMatch(/^2 rows: a large value was overwritten.*toast_placeholder$/)
    expect(await texts('.journey li')).toEqual(['✓ Postgres deleted', '✗ Kafka no delete event'])
    expect((await texts('mark')).slice(-2)).toEqual(['7', '6'])
  })

  const stalled = stages().map((stage) => ({ ...stage, passed: stage.stage !== 'Hudi' }))
  test.each([
    ['a journey', failing, ['✗ Kafka\n1 row traced here'], 0],
    ['a stall', { ...passing, status: 'lagging', stages: stalled }, ['✗ Hudi\nstalled here'], 0],
    ['a failure that was not traced', { ...failing, findings: [] }, [], 0],
    ['a pass', passing, [], 4],
  ])('the pipeline after %s', async (_, result, marked, green) => {
    const { texts } = await open(run([result]))
    expect((await texts('.pipeline b')).join().replace(/[✓✗] /g, '')).toBe('Postgres,Debezium,Kafka,Hudi')
    expect(await texts('.pipeline .bad')).toEqual(marked)
    expect(await texts('.pipeline .good')).toHaveLength(green)
  })

  test('the percentiles of each hop leave stalls out', async () => {
    const results = Array.from({ length: 200 }, (_, index) => ({ ...passing, stages: stages(200 - index) }))
    const { texts } = await open(run([...results, { ...passing, status: 'lagging', stages: stalled }]))
    expect(await texts('.delays tbody tr:last-child td:not(.plot)')).toEqual([
      '100 ms',
      '190 ms',
      '198 ms',
      '200 ms',
      '200',
    ])
  })

  test('the keyboard opens a check and follows a link to a log', async () => {
    const logFolder = join(root, 'stack')
    mkdirSync(logFolder)
    writeFileSync(join(logFolder, 'writer #1.log'), 'The writer started')
    const { page, texts } = await open(run([failing, passing], { logFolder }))
    const tabs = async (count) => {
      for (let tab = 0; tab < count; tab++) await page.keyboard.press('Tab')
    }
    expect((await texts('body'))[0]).not.toContain(passing.message)
    await tabs(3)
    await page.keyboard.press('Enter')
    expect((await texts('body'))[0]).toContain(passing.message)
    await tabs(3)
    expect(await page.$eval(':focus', (link) => link.getAttribute('href'))).toBe('logs/writer%20%231.log')
  })

  test('it follows the colour scheme, and fits a phone', async () => {
    const { page } = await open(run([failing, passing]))
    const background = async (value) => {
      await page.emulateMediaFeatures([{ name: 'prefers-color-scheme', value }])
      return page.$eval('body', (body) => getComputedStyle(body).backgroundColor)
    }
    expect([await background('light'), await background('dark')]).toEqual([
      'rgb(245, 246, 248)',
      'rgb(18, 21, 26)',
    ])
    await page.setViewport({ width: 375, height: 700 })
    expect(await page.$eval('html', (html) => html.scrollWidth)).toBeLessThanOrEqual(375)
  })

  test("users' text stays text", async () => {
    const text = `"'></pre></style><i id=x>&lt;`
    const { page, texts } = await open(runWith(text))
    expect(await page.$$('i')).toEqual([])
    expect(await texts('.message')).toEqual([text])
  })
})
