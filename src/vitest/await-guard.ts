// Vitest passes a test that forgets to await a custom matcher, however the matcher ends.
import { chai, type RunnerTestCase } from 'vitest'
import { CdcError } from '../model/errors.js'
import { type CallSite, callSite } from './call-site.js'
import { currentScope, type Scope } from './scope.js'

/** An assertion that is being made. */
export interface Assertion {
  scope: Scope
  site: CallSite
  /** The second argument of `expect`. */
  label?: string
}

let calling: Assertion | undefined

/** It must be asked before the matcher's first `await`. */
export function currentAssertion(name: string): Assertion {
  if (calling) return calling
  // An asymmetric matcher is never awaited, so its negation would always pass.
  throw new CdcError(`${name} cannot be part of another assertion. Write: await expect(…).${name}(…)`)
}

export function guardAwait(name: string): void {
  chai.util.overwriteMethod(chai.Assertion.prototype, name, (assert: (...args: unknown[]) => unknown) => {
    return function guarded(this: object, ...args: unknown[]) {
      const scope = currentScope(chai.util.flag(this, 'vitest-test') as RunnerTestCase | undefined)
      const site = callSite(guarded)
      const forgotten = site(
        new CdcError(`${name} was not awaited, so it checked nothing. Write: await expect(…).${name}(…)`),
      )
      calling = { scope, site, label: chai.util.flag(this, 'message') }
      try {
        return watched(Promise.resolve(assert.apply(this, args)), scope, forgotten)
      } finally {
        calling = undefined
      }
    }
  })
}

/** Not a real promise, as `await` would not call the `then` of one. */
export function watched<T>(outcome: Promise<T>, scope: Scope, forgotten: Error): Promise<T> {
  scope.open.add(forgotten)
  scope.test?.context.onTestFinished(({ task, signal }) => {
    // A run that is cancelled, as when a service dies, cuts its awaited matchers short too.
    if (task.result?.state !== 'fail' && !signal.aborted) assertAwaited(scope)
  })
  // A failure shows where it was awaited, or else as the forgotten await.
  outcome.catch(() => {})
  const awaited = () => outcome.finally(() => scope.open.delete(forgotten))
  return {
    // biome-ignore lint/suspicious/noThenProperty: it stands in for a promise
    then: (resolved, rejected) => awaited().then(resolved, rejected),
    catch: (rejected) => awaited().catch(rejected),
    finally: (settled) => awaited().finally(settled),
    [Symbol.toStringTag]: 'Promise',
  }
}

export function assertAwaited({ open }: Scope): void {
  const [forgotten] = open
  open.clear()
  if (forgotten) throw forgotten
}
