// The package as users get it, outside the checkout.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { packageFolder } from '../../src/config/package-files.js'
import { fixturesFolder, shell } from '../support/project.js'
import { scratchFolder } from '../support/services.js'

const folder = scratchFolder()
let tarball
const inCheckout = (program, ...args) =>
  execa(program, args, { cwd: packageFolder, preferLocal: true, all: true, reject: false })

beforeAll(async () => {
  const { stdout } = await inCheckout(
    'npm',
    'pack',
    '--ignore-scripts',
    '--silent',
    '--pack-destination',
    folder,
  )
  tarball = join(folder, stdout.trim().split('\n').at(-1))
})
afterAll(() => rmSync(folder, { recursive: true }))

async function runExample(name, packages, env = {}) {
  const cwd = join(folder, name)
  cpSync(join(fixturesFolder, '01-todos.sql'), join(cwd, 'db/schema.sql'))
  cpSync(join(packageFolder, 'test/stack/example.test.ts'), join(cwd, 'todos.test.ts'))
  const readme = readFileSync(join(packageFolder, 'README.md'), 'utf8')
  writeFileSync(join(cwd, 'vitest.config.ts'), /```ts\n(\/\/ vitest\.config\.ts[^`]+)```/.exec(readme)[1])
  writeFileSync(join(cwd, 'package.json'), '{ "private": true, "type": "module" }')
  const types = [
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    'todos.test.ts',
    'vitest.config.ts',
  ]
  let output = ''
  for (const [program, ...args] of [
    ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...packages],
    [join(packageFolder, 'node_modules/.bin/tsc'), ...types],
    ['node', '--version'],
    ['npx', '--no', '--', 'vitest-cdc', '--help'],
    ['npx', '--no', '--', 'vitest', 'run'],
  ]) {
    const { exitCode, all } = await shell(program, args, { cwd, env })
    expect(exitCode, all).toBe(0)
    output += all
  }
  expect(output).toMatch(/Tests +1 passed/)
  expect(output).not.toMatch(/\(node:\d+\) \w*Warning/)
  return output
}

test('publint and attw find nothing', async () => {
  for (const command of [
    ['publint', '--strict', tarball],
    ['attw', '--profile', 'esm-only', tarball],
  ]) {
    const { exitCode, all } = await inCheckout(...command)
    expect(exitCode, all).toBe(0)
  }
})

test('the example passes from `npm pack`, on Vitest 5 and Node 24', async () => {
  const prefix = join(folder, 'node')
  await execa('micromamba', [
    'create',
    '--yes',
    '--prefix',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    'nodejs=24',
  ])
  const output = await runExample('packed', [tarball, 'vitest@5'], {
    PATH: `${join(prefix, 'bin')}:${process.env.PATH}`,
  })
  expect(output).toMatch(/v24\.[\s\S]*RUN +v5\./)
})

test('the example passes from a git URL, on Vitest 4', async () => {
  expect(await runExample('cloned', [`git+file://${packageFolder}`, 'vitest@4'])).toMatch(/RUN +v4\./)
})
