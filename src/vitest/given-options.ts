import { createVitest } from 'vitest/node'
import type { OptionsRequest } from '../config/load.js'
import { stateOf } from './plugin-state.js'

export interface GivenOptions extends OptionsRequest {
  /** The Vitest project's name. */
  project: string
}

/** What each project gives to cdc(). Vitest itself resolves the config, as for a run, but starts no test. */
export async function givenOptions(config: string, root: string): Promise<GivenOptions[]> {
  const restore = behaveAsVitest()
  try {
    const vitest = await createVitest('test', { root, config, watch: false, api: false, ui: false })
    const { requests } = stateOf(vitest)
    await vitest.close()
    return [...requests].map(([{ name }, request]) => ({ ...request, project: name }))
  } finally {
    restore()
  }
}

/** A config may ask whether Vitest is loading it. What it prints, as dotenv does, stays out of `--json`. */
function behaveAsVitest(): () => void {
  const { env, stdout, stderr } = process
  const variables = { TEST: 'true', VITEST: 'true', NODE_ENV: env.NODE_ENV ?? 'test' }
  const before = { ...env }
  const { write } = stdout
  Object.assign(env, variables)
  stdout.write = stderr.write.bind(stderr)
  return () => {
    stdout.write = write
    for (const name of Object.keys(variables)) {
      if (before[name] === undefined) delete env[name]
      else env[name] = before[name]
    }
  }
}
