import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { execaSync } from 'execa'
import { readRecord } from '../../src/stack/supervisor/record.js'

/** The processes that were started with `folder` as their TMPDIR, or by one that was. */
export function processesUnder(folder) {
  const lines = execaSync('ps', ['axeww', '-o', 'pid=,stat=,command=']).stdout.split('\n')
  return lines
    .filter((line) => line.includes(folder) && !/^\s*\d+ Z/.test(line))
    .map((line) => line.slice(0, 120))
}

/** What the supervisor of the one stack in `folder` has written down. */
export function stackIn(folder) {
  const name = readdirSync(folder).find((entry) => /^vitest-cdc-\w{6}$/.test(entry))
  return readRecord(join(folder, name))
}
