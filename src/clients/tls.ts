import { readFile } from 'node:fs/promises'
import { CdcError, messageOf } from '../model/errors.js'

/** True, or files in PEM format. */
export type TlsFiles = boolean | { ca?: string; cert?: string; key?: string }

export async function readTls(files: TlsFiles = false): Promise<Record<string, Buffer> | undefined> {
  if (!files) return undefined
  const entries = Object.entries(files === true ? {} : files).map(async ([name, path]) => {
    const content = await readFile(path).catch((error: unknown) => {
      throw new CdcError(`Cannot read tls.${name}: ${messageOf(error)}. Give the path of a PEM file.`)
    })
    return [name, content] as const
  })
  return Object.fromEntries(await Promise.all(entries))
}
