import { join, resolve } from 'node:path'
import type { TestProject, Vitest } from 'vitest/node'
import { fingerprint } from '../config/find.js'
import { inputsOf } from '../config/inputs.js'
import type { OptionsRequest } from '../config/load.js'
import { packageFolder } from '../config/package-files.js'
import { CdcError, describeError } from '../model/errors.js'
import { note } from '../report/output.js'
import { showProgress } from '../report/progress.js'
import { presentable } from './call-site.js'
import { createHost, type Host } from './host.js'
import type { HostLink } from './link.js'
import { stateOf } from './plugin-state.js'

/** Runs for each project that has the plugin and a test to run. The first boots, and the others share. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const { vitest } = project
  const state = stateOf(vitest)
  const request = state.requests.get(project) ?? { root: project.config.root }
  const host = state.host ?? startHost(vitest, request)
  if (fingerprint(host.request) !== fingerprint(request)) {
    throw presentable(
      new CdcError(
        'Two projects give cdc() different options, and a run has one pipeline. Run them in turn, with --project.',
      ),
    )
  }
  if (!process.env.CDC_DEBUG) hideOwnFrames(project)
  state.link ??= begin(vitest, host)
  await state.link
  return () => host.close().catch(fail)
}

function startHost(vitest: Vitest, request: OptionsRequest): Host {
  const state = stateOf(vitest)
  const host = createHost(request, (error) => {
    fail(error)
    void vitest.cancelCurrentRun('test-failure')
  })
  state.host = host
  // After a failed boot there is no teardown.
  vitest.onClose(() => host.close().catch(fail))
  vitest.onClose(showProgress({ shared: true }))
  vitest.onTestsRerun(async () => {
    await begin(vitest, host).catch(fail)
  })
  return host
}

async function begin(vitest: Vitest, host: Host): Promise<HostLink> {
  try {
    const link = await host.begin()
    for (const project of stateOf(vitest).requests.keys()) project.provide('vitest-cdc', link)
    return link
  } catch (error) {
    throw presentable(error)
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
  note(describeError(error))
  process.exitCode = 1
}

/** So that a misused fixture's error shows the test's line, and not one of ours. */
function hideOwnFrames({ config }: TestProject): void {
  const { onStackTrace } = config
  const own = join(packageFolder, 'dist')
  config.onStackTrace = (error, frame) => !resolve(frame.file).startsWith(own) && onStackTrace?.(error, frame)
}
