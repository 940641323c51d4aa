// released.txt has every name that users may depend on, and none may go.
import { readFileSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { packageFolder } from '../../../src/config/package-files.js'
import { commandNames, typedNames } from './names.js'

const recorded = readFileSync(new URL('released.txt', import.meta.url), 'utf8')
  .split(/\r?\n/)
  .filter(Boolean)
let present: Set<string>

beforeAll(async () => {
  present = new Set([...typedNames(packageFolder), ...(await commandNames(packageFolder))])
}, 60_000)

test('no released name has gone', () => {
  const gone = recorded.filter((name) => !present.has(name))
  expect(gone, "Users' programs may depend on these names. Bring them back").toEqual([])
})

test('every name is recorded', async () => {
  // What is written has the recorded names too, so an update cannot drop one.
  const all = [...new Set([...recorded, ...present])].sort()
  const remedy = 'If these names are meant to be public for good, run `npm run test:quick -- interface -u`'
  await expect(`${all.join('\n')}\n`, remedy).toMatchFileSnapshot('released.txt')
})
