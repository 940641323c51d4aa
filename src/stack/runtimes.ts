import type { CdcOptions } from '../config/options.js'
import { CdcError } from '../model/errors.js'
import type { StackPlan } from './plan.js'
import { createProcessRuntime } from './processes/runtime.js'
import type { Runtime, RuntimeContext } from './service.js'

export type RuntimeChoice = NonNullable<CdcOptions['runtime']>

/** `plan` is asked each time, as a stack that stays up can be given another. */
export async function createRuntime(
  choice: RuntimeChoice,
  context: RuntimeContext,
  plan: () => StackPlan,
): Promise<Runtime> {
  if (choice === 'containers') throw new CdcError("Only runtime: 'processes' is available.")
  return createProcessRuntime(context, () => plan().versions)
}
