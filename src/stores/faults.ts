import { isSilence } from '../clients/silence.js'
import { CdcError, messageOf } from '../model/errors.js'

/** The server or the way to it failed, whatever was asked. */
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

export const silenceRemedy = 'Check the server and the network, or allow longer with timeout_s'

/** For a connection that broke or fell silent. */
export function connectionLost(address: string, cause: unknown): ConnectionError {
  const remedy = isSilence(cause)
    ? silenceRemedy
    : 'The connection was lost: check the server and the network, and run again'
  return new ConnectionError(`Cannot use ${address}`, cause, remedy)
}

export function reasonOf(error: unknown): string {
  return error instanceof ConnectionError ? error.reason : messageOf(error).replace(/\.$/, '')
}

/** With the driver's `code` and the like, by which callers tell one error from another. */
export function keepFields(error: CdcError, cause: unknown): CdcError {
  const { name, message, stack, ...fields } = Object(cause)
  return Object.assign(error, fields)
}

export function cannotRead(address: string, cause: unknown, remedy?: string): CdcError {
  const message = `Cannot read ${address}: ${reasonOf(cause)}.${remedy ? ` ${remedy}.` : ''}`
  return Object.assign(new CdcError(message, { cause }), { code: Object(cause).code })
}
