import type { CdcOptions } from '../config/options.js'
import { CdcError, messageOf } from '../model/errors.js'
import type { ContainerEngine } from './containers/engine.js'
import type { StackPlan } from './plan.js'
import { createProcessRuntime } from './processes/runtime.js'
import type { Runtime, RuntimeContext, Site } from './service.js'

export type RuntimeChoice = NonNullable<CdcOptions['runtime']>

export function runtimeChoice(options: CdcOptions): RuntimeChoice {
  const choice = options.runtime ?? (process.env.CDC_RUNTIME || 'auto')
  // A container would run without the extensions of the user's own Postgres.
  if (choice === 'auto' && options.postgres?.bin && !options.images?.postgres) return 'processes'
  if (choice === 'auto' || choice === 'containers' || choice === 'processes') return choice
  throw new CdcError(`CDC_RUNTIME is '${choice}'. Set it to auto, containers or processes.`)
}

/** `plan` is asked each time, as a stack that stays up can be given another. */
export async function createRuntime(
  choice: RuntimeChoice,
  context: RuntimeContext,
  plan: () => StackPlan,
): Promise<Runtime> {
  const engine = await engineFor(choice, context.progress)
  if (!engine) return createProcessRuntime(context, () => plan().versions)
  const { createContainerRuntime } = await import('./containers/runtime.js')
  return createContainerRuntime(engine, context, plan)
}

export async function engineFor(
  choice: RuntimeChoice,
  progress: RuntimeContext['progress'],
): Promise<ContainerEngine | undefined> {
  if (choice === 'processes') return undefined
  try {
    return await reachEngine()
  } catch (error) {
    const reason = messageOf(error)
    if (choice === 'containers') {
      throw new CdcError(`Cannot run containers: ${reason}. Start Docker here, or set runtime: 'processes'.`)
    }
    progress(reason)
    return undefined
  }
}

async function reachEngine(): Promise<ContainerEngine> {
  return (await import('./containers/engine.js')).reachEngine()
}

/** Removes the containers of a stack whose supervisor was killed. Without an engine, a later stack does. */
export async function removeRemains(folder: string, runtime: Site['runtime'] | undefined): Promise<void> {
  const engine = runtime === 'containers' && (await reachEngine().catch(() => undefined))
  if (!engine) return
  const { removeStack } = await import('./containers/remains.js')
  await removeStack(engine.docker, folder)
}
