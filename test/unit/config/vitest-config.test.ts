import { mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { mayUsePlugin } from '../../../src/config/vitest-config.js'
import { createProject, vitestConfig } from '../../support/project.js'

const imports = `
  import { defineConfig, mergeConfig } from 'vitest/config'
  import { cdc } from 'vitest-cdc/plugin'\n`

function projectOf(files) {
  const project = createProject(files)
  onTestFinished(() => rmSync(project.root, { recursive: true, force: true }))
  return project
}

/** None of the scripts exists, so `validate` names the one that it was given, and starts nothing. */
async function initOf(project, ...flags) {
  const { stderr } = await project.cli(['validate', ...flags])
  return /init: (\S+) does not exist/.exec(stderr)?.[1].replace(`${project.root}/`, '') ?? stderr
}

test('cdc() is found in an async function, through mergeConfig, another file and nested lists', async () => {
  const project = projectOf({
    'config/base.ts': `${imports} export default { plugins: [[false, Promise.resolve([cdc({ init: 'given.sql' })])]] }`,
    'vite.config.mts': `
      import { mergeConfig } from 'vitest/config'
      import base from './config/base.js'
      console.log('loading from', __dirname)
      export default async () => (process.env.VITEST ? mergeConfig(base, { test: {} }) : {})`,
    'cdc.config.yaml': 'init: stored.sql',
  })
  const { stdout, stderr } = await project.cli(['validate', '--json'])
  expect(stderr).toContain('given.sql does not exist')
  expect(JSON.parse(stdout)).toEqual([])
  expect(await initOf(project, '--init', 'flagged.sql')).toBe('flagged.sql')
  expect(await initOf(project, '--config', 'cdc.config.yaml')).toBe('stored.sql')
})

test('cdc.config gives what cdc() leaves out', async () => {
  const project = projectOf({
    'vitest.config.ts': vitestConfig("{ runtime: 'processes' }"),
    'cdc.config.yaml': 'init: stored.sql',
  })
  expect(await initOf(project)).toBe('stored.sql')
})

test('projects that differ are named, and --project chooses one, with its own folder', async () => {
  const project = projectOf({
    'vitest.config.ts': "export default { test: { projects: ['packages/*'] } }",
    'packages/shop/vitest.config.ts': vitestConfig("{ init: 'shop.sql' }"),
    'packages/crm/vitest.config.ts': vitestConfig("{ init: 'crm.sql' }"),
    'packages/web/vitest.config.ts': 'export default {}',
  })
  expect(await initOf(project)).toMatch(/projects crm, shop give cdc\(\) different .* --project/)
  expect(await initOf(project, '--project', 'crm')).toBe('packages/crm/crm.sql')
  project.write({ 'packages/crm/vitest.config.ts': vitestConfig("{ init: 'crm.sql', schemas: ['crm'] }") })
  expect(await initOf(project, '--init', 'flagged.sql')).toBe('flagged.sql')
  expect(await initOf(project, '--project', 'web')).toContain('No Vitest project named web has cdc()')
})

test('a config that cannot be loaded is a warning', async () => {
  const project = projectOf({
    'vitest.config.ts': `${imports} throw new Error('Set API_KEY')`,
    'cdc.config.yaml': 'init: stored.sql',
  })
  const { stderr } = await project.cli(['validate'])
  expect(stderr).toMatch(/vitest.config.ts failed to load, so .* not used: Set API_KEY/)
  expect(stderr).toContain('stored.sql does not exist')
})

test('a config without cdc() is never run', async () => {
  const project = projectOf({ 'vitest.config.ts': 'process.exit(7)', 'cdc.config.yaml': 'init: stored.sql' })
  expect(await initOf(project)).toBe('stored.sql')
})

test('the text of a config tells whether it is worth loading', () => {
  const project = projectOf({
    'plain.config.ts': vitestConfig("{ init: 'a.sql' }"),
    'listed.config.ts': `${imports} import options from './options.json'`,
    'options.json': '{ "tables": {} }',
    'shared.config.ts': "export { default } from '@shop/testing'",
    'packages/testing/index.js': vitestConfig(),
  })
  mkdirSync(join(project.root, 'node_modules/@shop'))
  symlinkSync(join(project.root, 'packages/testing'), join(project.root, 'node_modules/@shop/testing'))
  const may = (name, options = []) => mayUsePlugin(join(project.root, `${name}.config.ts`), options)
  expect([may('plain'), may('shared'), may('listed', ['tables'])]).toEqual([true, true, true])
  expect(may('plain', ['tables'])).toBe(false)
})
