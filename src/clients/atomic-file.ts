import { randomUUID } from 'node:crypto'
import { mkdir, rename, rm, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { CdcError, messageOf } from '../model/errors.js'

/** A reader sees the old text or the new, never a part. `what` is the option that named the file. */
export async function replaceFile(path: string, text: string, what: string): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`
  try {
    await mkdir(dirname(path), { recursive: true })
    await writeFile(draft, text, { flush: true })
    await rename(draft, path)
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {})
    throw new CdcError(`${what}: cannot write ${path}: ${messageOf(error)}.`)
  }
}
