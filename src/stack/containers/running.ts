import { createWriteStream } from 'node:fs'
import { finished } from 'node:stream/promises'
import type Dockerode from 'dockerode'
import { messageOf } from '../../model/errors.js'
import type { Running } from '../service.js'
import { unlessGone } from './remains.js'

/** Follows a container that is about to start, so that no line of a short life is missed. */
export async function follow(container: Dockerode.Container, log: string): Promise<Running> {
  const output = await container.attach({ stream: true, stdout: true, stderr: true })
  const file = createWriteStream(log, { flags: 'a' })
  container.modem.demuxStream(output, file, file)
  let hasEnded = false

  async function exit(): Running['exited'] {
    await finished(output, { writable: false }).catch(() => {})
    await finished(file.end()).catch(() => {})
    try {
      const { StatusCode: code } = await container.wait()
      const how =
        code === 137 ? 'was ended by SIGKILL, perhaps for lack of memory' : `exited with code ${code}`
      return { succeeded: code === 0, how }
    } catch (error) {
      return { succeeded: false, how: `was lost by the container engine (${messageOf(error)})` }
    } finally {
      hasEnded = true
    }
  }

  const exited = exit()
  const whileAlive = async (act: () => Promise<unknown>): Promise<void> => {
    if (!hasEnded) await act().catch(unlessGone)
  }
  const isPaused = async (): Promise<boolean> => (await container.inspect()).State.Paused
  return {
    exited,
    async stop() {
      await whileAlive(() => container.kill())
      await exited
    },
    pause: () => whileAlive(async () => (await isPaused()) || container.pause()),
    resume: () => whileAlive(async () => (await isPaused()) && container.unpause()),
  }
}
