import { CdcError } from '../model/errors.js'

/** For a failed import of a driver that is not installed along with this package. */
export function explainMissing(name: string, store: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error
    throw new CdcError(`Reading ${store} needs the package ${name}. Run: npm install ${name}`)
  }
}
