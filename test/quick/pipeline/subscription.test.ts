// When a subscription is called stopped, from its error counter and its server's log.
import { expect, test } from 'vitest'
import { stopWatcher, workerErrorsIn } from '../../../src/pipeline/subscription/failure.js'

const context = 'CONTEXT:  processing remote data for replication origin "pg_1" during message type "INSERT"'
const entries = {
  conflict: [
    'ERROR:  duplicate key value violates unique constraint "t_pkey"',
    'DETAIL:  Key (id)=(1) already exists.',
    context,
  ],
  narrow: ['ERROR:  value "9999999999" is out of range for type integer', context],
  check: ['ERROR:  new row for relation "t" violates check constraint "c"', context],
  lost: ['ERROR:  could not receive data from WAL stream: server closed the connection unexpectedly'],
  client: [
    'ERROR:  duplicate key value violates unique constraint "t_pkey"',
    'STATEMENT:  INSERT INTO t VALUES (1)',
  ],
}

/** `earlier` failures came before the wait. Each of `during` is followed by a look. */
async function verdict({ earlier = [], during, moves = false, hasLog = true, gap = undefined }) {
  const failures = [...earlier]
  const log = () =>
    failures.flatMap((name, pid) => entries[name].map((line) => `12:00:00 [${pid}] ${line}`)).join('\n')
  const errors = async () => ({
    count: BigInt(failures.length),
    logged: hasLog ? workerErrorsIn(log()) : undefined,
  })
  const stopped = stopWatcher(errors, async () => gap)
  let seen = await stopped(100n, true)
  for (const name of during) {
    failures.push(name)
    seen = await stopped(moves ? 100n - BigInt(failures.length) : 100n, true)
  }
  return seen?.stoppedBy
}

test.for([
  [{ during: ['conflict', 'conflict'] }, 'apply_conflict'],
  [{ earlier: ['conflict'], during: ['narrow', 'narrow'] }, 'ddl_not_applied'],
  [{ during: ['check', 'check'] }, 'change_refused'],
  [{ during: ['check', 'check'], hasLog: false, gap: 'the target has no table t' }, 'ddl_not_applied'],
  [{ during: ['conflict'] }, undefined],
  [{ during: ['conflict', 'conflict'], moves: true }, undefined],
  [{ earlier: ['conflict', 'conflict'], during: ['lost', 'lost', 'client'] }, undefined],
])('%j gives %s', async ([script, cause]) => {
  expect(await verdict(script)).toBe(cause)
})

test('failures of which nothing more is known are an error, and get no cause', async () => {
  await expect(verdict({ during: ['conflict', 'conflict'], hasLog: false })).rejects.toThrow('keeps failing')
})
