import { rmSync } from 'node:fs'
import { onTestFinished } from 'vitest'
import { openLakeTable } from '../../../src/stores/lake/lake.js'
import { scratchFolder } from '../../support/services.js'

/** A folder that lasts for the test. */
export function testFolder() {
  const folder = scratchFolder()
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

export function tableAt(address, s3?) {
  const table = openLakeTable(address, s3)
  onTestFinished(table.close)
  return table
}
