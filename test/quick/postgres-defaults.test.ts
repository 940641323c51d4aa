import { afterEach, expect, test, vi } from 'vitest'
import { withDefaults } from '../../src/stores/postgres/defaults.js'

afterEach(() => vi.unstubAllEnvs())

test('PGHOSTADDR applies only to an address that names no host', () => {
  vi.stubEnv('PGHOSTADDR', '127.0.0.2')
  expect(withDefaults({ host: 'localhost' }).hostaddr).toBeUndefined()
  expect(withDefaults({}).hostaddr).toBe('127.0.0.2')
})

test("so does PGSERVICE, but not the address's own service", () => {
  vi.stubEnv('PGSERVICE', 'absent')
  expect(withDefaults({ host: 'localhost' }).host).toBe('localhost')
  expect(() => withDefaults({})).toThrow('there is no service absent')
  expect(() => withDefaults({ host: 'localhost', service: 'own' })).toThrow('there is no service own')
})
