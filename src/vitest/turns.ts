import { randomUUID } from 'node:crypto'
import { host } from './fixtures.js'

/** A test file's shares of the stack: one for each running test, and between tests one for its hooks. */
export function fileTurns() {
  let ofHooks: Promise<string> | undefined
  let running = 0

  async function share(): Promise<string> {
    const holder = randomUUID()
    await host().share(holder)
    return holder
  }

  async function open(): Promise<void> {
    ofHooks = share()
    await ofHooks
  }

  async function close(): Promise<void> {
    const held = ofHooks
    ofHooks = undefined
    if (held) await host().release(await held)
  }

  async function take(runTest: (holder: string) => Promise<void>): Promise<void> {
    running++
    try {
      await close()
      const holder = await share()
      await runTest(holder).finally(() => host().release(holder))
    } finally {
      if (--running === 0) await open()
    }
  }

  return { open, close, take }
}
