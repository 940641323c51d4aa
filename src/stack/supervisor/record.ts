import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { StackAddresses } from '../services/endpoints.js'
import type { ServiceStatus } from './service-manager.js'

/** What the supervisor writes down about its stack. */
export interface StackRecord {
  version: 1
  /** The supervisor's. */
  pid: number
  runtime?: 'processes' | 'containers'
  lake?: string
  endpoints?: StackAddresses
  services: ServiceStatus[]
}

/** Only its user can enter it. The stack's folder itself is open to the user that runs Postgres. */
export const privateFolder = (stackFolder: string): string => join(stackFolder, 'private')
export const controlSocket = (stackFolder: string): string => join(privateFolder(stackFolder), 'control')
export const recordFile = (stackFolder: string): string => join(privateFolder(stackFolder), 'stack.json')

export function writeRecord(stackFolder: string, record: StackRecord): void {
  const file = recordFile(stackFolder)
  writeFileSync(`${file}.new`, JSON.stringify(record, null, 2))
  renameSync(`${file}.new`, file)
}

export function readRecord(stackFolder: string): StackRecord {
  return JSON.parse(readFileSync(recordFile(stackFolder), 'utf8'))
}
