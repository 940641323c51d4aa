// A test may create a table that `tables` names, so a name can be called a typo only once the tests have run.
import type { TestModule, Vitest } from 'vitest/node'
import { assertNamesMatch } from '../checks/pairing/coverage.js'
import { idOf } from '../checks/pairing/source-tables.js'
import { messageOf } from '../model/errors.js'
import { qualified } from '../model/table-id.js'
import { note } from '../report/output.js'
import type { Run } from './host.js'

/** Fails a run of all tests in which a name in `tables` was no table's. After some of the tests, it only says so. */
export async function reportUnmatchedTables(vitest: Vitest, run: Run, modules: TestModule[]): Promise<void> {
  if (!run.source || run.problems.length > 0) return
  const db = run.source
  const wasChecked = (name: string) =>
    run.results.some(({ result }) => result.pair.split(' → ').includes(qualified(idOf(db.table(name)))))
  try {
    const unchecked = Object.keys(run.loaded?.options.tables ?? {}).filter((name) => !wasChecked(name))
    await assertNamesMatch('tables', unchecked, db)
  } catch (error) {
    note(messageOf(error))
    if (!(await isEveryTest(vitest, modules))) return
    run.problems.push({ message: messageOf(error) })
    process.exitCode = 1
  }
}

async function isEveryTest(vitest: Vitest, modules: TestModule[]): Promise<boolean> {
  const projects = new Set(modules.map(({ project }) => project))
  const files = (await vitest.globTestSpecifications()).filter(({ project }) => projects.has(project))
  return files.length === modules.length && vitest.getGlobalTestNamePattern() === undefined
}
