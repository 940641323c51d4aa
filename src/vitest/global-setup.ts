import { inspect } from 'node:util'
import type { TestProject, Vitest } from 'vitest/node'
import { inputsOf } from '../config/inputs.js'
import type { OptionsRequest } from '../config/load.js'
import { CdcError, messageOf } from '../model/errors.js'
import { note, outgoing } from '../report/output.js'
import { createHost, type Host } from './host.js'
import type { Link } from './link.js'
import { stateOf } from './plugin-state.js'

/** Runs for each project that has the plugin and a test to run. The first boots, and the others share. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const { vitest } = project
  const state = stateOf(vitest)
  const request = state.requests.get(project) ?? { root: project.config.root }
  const host = state.host ?? startHost(vitest, request)
  if (fingerprint(host.request) !== fingerprint(request)) {
    throw bare(
      new CdcError(
        'Two projects give cdc() different options, and a run has one pipeline. Run them in turn, with --project.',
      ),
    )
  }
  state.link ??= begin(vitest, host)
  await state.link
  return host.close
}

function startHost(vitest: Vitest, request: OptionsRequest): Host {
  const state = stateOf(vitest)
  const host = createHost(request, (error) => {
    fail(error)
    void vitest.cancelCurrentRun('test-failure')
  })
  state.host = host
  // After a failed boot there is no teardown.
  vitest.onClose(host.close)
  vitest.onTestsRerun(async () => {
    await begin(vitest, host).catch((error: unknown) => fail(error))
  })
  return host
}

async function begin(vitest: Vitest, host: Host): Promise<Link> {
  try {
    const link = await host.begin()
    for (const project of stateOf(vitest).requests.keys()) project.provide('vitest-cdc', link)
    return link
  } catch (error) {
    throw bare(error)
  } finally {
    const { loaded } = host.run()
    if (loaded && vitest.config.watch) rerunOnChange(vitest, inputsOf(loaded))
  }
}

function rerunOnChange(vitest: Vitest, paths: string[]): void {
  const patterns = paths
    .map((path) => path.replace(/[^\w/.-]/g, '\\$&'))
    .flatMap((path) => [path, `${path}/**`])
  vitest.config.forceRerunTriggers = [...new Set([...vitest.config.forceRerunTriggers, ...patterns])]
  vitest.vite.watcher.add(paths)
}

function fail(error: unknown): void {
  note(messageOf(error))
  process.exitCode = 1
}

/** Our own stack frames would only bury a message that says it all. */
function bare(error: unknown): unknown {
  if (!(error instanceof CdcError)) return error
  return Object.assign(new CdcError(outgoing(error.message)), { stack: '' })
}

function fingerprint(request: OptionsRequest): string {
  return inspect(request, { depth: null, sorted: true, maxArrayLength: null, maxStringLength: null })
}
