import { isSilence } from '../clients/silence.js'
import { CdcError, messageOf, TableNotFoundError } from '../model/errors.js'

/** The server or the network failed, and not the query. */
export class ConnectionError extends CdcError {
  /** The cause and the remedy, without the address. */
  readonly reason: string

  constructor(failure: string, cause: unknown, remedy: string) {
    const reason = `${reasonOf(cause)}. ${remedy}`
    super(`${failure}: ${reason}.`, { cause })
    this.reason = reason
    keepFields(this, cause)
  }
}

export const connectRemedy = 'Check the address, and that the server is running'
export const loginRemedy = 'Check the user and the password'
export const silenceRemedy = 'Check the server and the network, or allow longer with timeout_s'

/** For a connection that broke or fell silent. */
export function connectionLost(address: string, cause: unknown): ConnectionError {
  const remedy = isSilence(cause)
    ? silenceRemedy
    : 'The connection was lost: check the server and the network, and run again'
  return new ConnectionError(`Cannot use ${address}`, cause, remedy)
}

function reasonOf(error: unknown): string {
  return error instanceof ConnectionError ? error.reason : messageOf(error).replace(/\.$/, '')
}

/** Copies the driver's `code` and other fields, by which callers tell one error from another. */
export function keepFields(error: CdcError, cause: unknown): CdcError {
  const { name, message, stack, ...fields } = Object(cause)
  return Object.assign(error, fields)
}

/** The driver's or Node's code for the error, or nothing. */
export const codeOf = (error: unknown) => String(Object(error).code ?? '')

export const noTableAt = (address: string) =>
  new TableNotFoundError(`There is no table at ${address}. Check its name and its letter case.`)

export function cannotRead(address: string, cause: unknown, remedy?: string): CdcError {
  const message = `Cannot read ${address}: ${reasonOf(cause)}.${remedy ? ` ${remedy}.` : ''}`
  return Object.assign(new CdcError(message, { cause }), { code: Object(cause).code })
}
