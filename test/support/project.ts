import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { packageFolder } from '../../src/config/package-files.js'
import { scratchFolder } from './services.js'

export const cliPath = join(packageFolder, 'dist/cli/main.js')
export const fixturesFolder = join(packageFolder, 'fixtures')

/** A vitest.config.ts. `options` and `test` are source text. */
export function vitestConfig(options = '', test = '{}') {
  return `import { cdc } from 'vitest-cdc/plugin'\nexport default { plugins: [cdc(${options})], test: ${test} }\n`
}

export const node = (args, options) => shell(process.execPath, args, options)

/** Runs a program as a user's shell would: without the variables of the Vitest that runs our tests. */
export function shell(program, args, { env = {}, ...options } = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(VITEST|TEST$|NODE_ENV$|CDC_SEED$)/.test(name),
  )
  return execa(program, args, {
    all: true,
    reject: false,
    extendEnv: false,
    env: { CDC_RUNTIME: 'processes', ...Object.fromEntries(inherited), NO_COLOR: '1', ...env },
    ...options,
  })
}

/** A user's project in a folder of its own, with the built package linked in. Call `remove` at the end. */
export function createProject(files = {}) {
  const root = scratchFolder()
  mkdirSync(join(root, 'node_modules'))
  symlinkSync(packageFolder, join(root, 'node_modules/vitest-cdc'))
  symlinkSync(join(packageFolder, 'node_modules/vitest'), join(root, 'node_modules/vitest'))
  const vitestPath = join(root, 'node_modules/vitest/vitest.mjs')

  const project = {
    root,
    write(more) {
      for (const [name, text] of Object.entries(more)) {
        mkdirSync(dirname(join(root, name)), { recursive: true })
        writeFileSync(join(root, name), text)
      }
    },
    read: (name) => readFileSync(join(root, name), 'utf8'),
    cli: (args, options = {}) => node([cliPath, ...args], { cwd: root, ...options }),
    /** The process, for a test that signals it or follows its output. */
    startVitest: (args, options = {}) => node([vitestPath, ...args], { cwd: root, ...options }),

    /** `vitest run`. `tests` maps each test's title to its `status` and `message`. */
    async vitest(args = [], options = {}) {
      const outcome = join(root, 'outcome.json')
      writeFileSync(outcome, '{"testResults":[]}')
      const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${outcome}`]
      const { exitCode, all } = await project.startVitest(['run', ...reporters, ...args], options)
      const cases = JSON.parse(readFileSync(outcome, 'utf8')).testResults.flatMap(
        (file) => file.assertionResults,
      )
      const tests = Object.fromEntries(
        cases.map(({ title, status, failureMessages }) => [
          title,
          { status, message: failureMessages.join('\n') },
        ]),
      )
      return { exitCode, output: all, tests }
    },

    /** The last run's report.json. */
    report: () => JSON.parse(project.read('reports/latest/report.json')),
    async remove() {
      await project.cli(['down'])
      rmSync(root, { recursive: true, force: true })
    },
  }
  project.write({ 'package.json': '{ "type": "module" }', ...files })
  return project
}
