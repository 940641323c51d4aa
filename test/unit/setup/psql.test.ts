import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { afterAll, afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { psqlOn } from '../../../src/stack/warm-stack.js'
import { scratchFolder, startPostgres } from '../../support/services.js'

const server = await startPostgres()
afterAll(server.stop)
afterEach(vi.unstubAllEnvs)

const stackAs = (runtime) => ({ runtime, folder: '/tmp/vitest-cdc-x', endpoints: { postgres: server.url } })
const { password } = new URL(server.url)

test('psql reaches the source in both runtimes, whatever PG variables the user has', async () => {
  vi.stubEnv('PGSERVICE', 'another')
  const own = await psqlOn(stackAs('processes'), false)
  vi.stubEnv('PATH', join(own.program, '..'))
  for (const { program, before, env } of [own, await psqlOn(stackAs('containers'), false)]) {
    const { stdout } = await execa(program, [...before, '-XAtc', 'SELECT 7'], { env, extendEnv: false })
    expect(stdout).toBe('7')
  }
})

test("without one on PATH, the container's psql gets the password by the variable's name", async () => {
  const folder = scratchFolder()
  onTestFinished(() => rmSync(folder, { recursive: true }))
  vi.stubEnv('PATH', folder)
  await expect(psqlOn(stackAs('containers'), true)).rejects.toThrow('Put psql, docker or podman on PATH')
  writeFileSync(join(folder, 'podman'), '', { mode: 0o755 })
  const { before, env } = await psqlOn(stackAs('containers'), true)
  expect(before.join(' ')).toMatch(/--tty .*--env PGPASSWORD .*vitest-cdc-x-postgres psql/)
  expect([before.join(' ').includes(password), env.PGPASSWORD]).toEqual([false, password])
})
