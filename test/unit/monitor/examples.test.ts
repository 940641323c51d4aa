import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { withWorkspace } from '../../../src/clients/duckdb/workspace.js'
import { packageFolder } from '../../../src/config/package-files.js'
import { cliPath, node } from '../../support/project.js'
import { testDatabase } from '../compare/tables.js'
import { startWebhook, testFolder } from './runs.js'

const { db, url } = await testDatabase()
const [lake, first, second] = [testFolder(), testFolder(), testFolder()]
const examples = join(packageFolder, 'examples')
const stepsOf = (service) =>
  parse(readFileSync(join(examples, service, 'monitor.yml'), 'utf8')).jobs.monitor.steps

test("the scheduled jobs' command runs the example, and what they keep is its state and reports", async () => {
  await db.query('CREATE TABLE todos (id bigint PRIMARY KEY); INSERT INTO todos VALUES (1)')
  mkdirSync(join(lake, 'todos'))
  await withWorkspace(({ connection }) =>
    connection.run(`COPY (SELECT 1::BIGINT AS id) TO '${lake}/todos/a.parquet'`),
  )
  const slack = await startWebhook()
  const { hostname, port, username, password } = new URL(url)
  const env = {
    ...{ SOURCE_HOST: hostname, SOURCE_PORT: port, SOURCE_DATABASE: 'postgres' },
    ...{ SOURCE_USER: username, SOURCE_PASSWORD: password, LAKE_URL: lake, SLACK_WEBHOOK: slack.url },
  }
  async function runJob(cwd, command) {
    cpSync(join(examples, 'monitoring'), cwd, { recursive: true })
    const { exitCode, stdout } = await node([cliPath, ...command.split(' ').slice(2)], { cwd, env })
    // The planted fault: nothing replicates this database.
    expect([exitCode, stdout.match(/🔴.*/g)]).toEqual([
      2,
      [expect.stringContaining('no logical replication slot')],
    ])
  }

  const github = (name) => stepsOf('github-actions').find((step) => (step.uses ?? step.name)?.includes(name))
  expect(Object.keys(github('Check').env)).toEqual(expect.arrayContaining(Object.keys(env)))
  await runJob(first, github('Check').run)
  expect(existsSync(join(first, github('upload-artifact').with.path, 'latest/summary.md'))).toBe(true)
  cpSync(join(first, github('cache/save').with.path), join(second, github('cache/restore').with.path), {
    recursive: true,
  })

  const circle = (name) => stepsOf('circleci').findLast((step) => step[name])[name]
  await runJob(second, circle('run').command)
  expect(existsSync(join(second, circle('save_cache').paths[0], 'state.json'))).toBe(true)
  expect(existsSync(join(second, circle('store_artifacts').path, 'latest/index.html'))).toBe(true)
  expect(slack.texts).toHaveLength(1)
})
