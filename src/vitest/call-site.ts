// A check fails long after it was called, in a stack that has no frame of the test's.
import { CdcError, describeError } from '../model/errors.js'
import { outgoing } from '../report/output.js'

/** Makes an error look as if it had been thrown at the call. */
export type CallSite = (error: Error) => Error

const ofAssertion = /[\\/]node_modules[\\/](chai|vitest|@vitest)[\\/]/

/** Where `callee`, which is running, was called. */
export function callSite(callee: (...args: never[]) => unknown): CallSite {
  const site = new Error()
  Error.captureStackTrace(site, callee)
  return (error) => {
    const [, ...frames] = (site.stack ?? '').split('\n').filter((frame) => !ofAssertion.test(frame))
    return Object.assign(error, { stack: [`${error.name}: ${error.message}`, ...frames].join('\n') })
  }
}

/** An error for Vitest to print: without passwords, and without frames of ours, which would bury its message. */
export function presentable(error: unknown): Error {
  const name = error instanceof CdcError ? error.name : 'CdcError'
  return Object.assign(new CdcError(outgoing(describeError(error))), { name, stack: '' })
}
