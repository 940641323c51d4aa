// Real installs of the smallest package, each into a cache of its own.
import { existsSync, readdirSync, rmSync, symlinkSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { packageFolder } from '../../../src/config/package-files.js'
import { createProject, node } from '../../support/project.js'
import { scratchFolder } from '../../support/services.js'

const script = `
  import { pinnedVersions } from '${packageFolder}/dist/config/package-files.js'
  import { ensureInstalled } from '${packageFolder}/dist/stack/processes/cache.js'
  import { toolsFor } from '${packageFolder}/dist/stack/processes/packages.js'
  const [minio] = toolsFor({ program: 'minio', jars: [] }, pinnedVersions).packages
  await ensureInstalled(minio, { progress: console.error, signal: new AbortController().signal })
  console.log(minio.folder)`

function emptyFolder() {
  const folder = scratchFolder()
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}

const install = (cache) =>
  node(['--input-type=module', '-e', script], { env: { VITEST_CDC_CACHE: cache }, detached: true })
const works = async ({ stdout }) =>
  expect((await execa(join(stdout, 'bin/minio'), ['--version'])).stdout).toContain('minio')

test('two installs at once make one package', async () => {
  const cache = emptyFolder()
  const runs = await Promise.all([install(cache), install(cache)])
  expect(runs.filter(({ stderr }) => stderr.includes('installing minio-server'))).toHaveLength(1)
  await Promise.all(runs.map(works))
})

test('an install that was killed is done again', async () => {
  const cache = emptyFolder()
  const killed = install(cache)
  killed.stderr.once('data', () => process.kill(-killed.pid, 'SIGKILL'))
  expect((await killed).signal).toBe('SIGKILL')
  expect(readdirSync(cache).filter((name) => existsSync(join(cache, name, '.complete')))).toEqual([])
  // In place of the 15 s in which the dead holder's lock goes stale.
  utimesSync(join(cache, 'conda.lock'), 0, 0)
  const again = await install(cache)
  expect(again.stderr).toContain('installing minio-server')
  await works(again)
})

test('a machine without micromamba is told once how to get it, and needs no Maven', async () => {
  const [project, path] = [createProject({ 'schema.sql': '' }), emptyFolder()]
  onTestFinished(project.remove)
  symlinkSync(process.execPath, join(path, 'node'))
  const env = { PATH: path, VITEST_CDC_CACHE: emptyFolder() }
  const { exitCode, stderr } = await project.cli(['validate', '--init', 'schema.sql'], { env })
  expect(exitCode).toBe(2)
  expect(stderr.match(/put on PATH micromamba.*brew install micromamba/g)).toHaveLength(1)
  expect(stderr).not.toContain('Maven')
})
