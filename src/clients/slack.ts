import { setTimeout as delay } from 'node:timers/promises'
import { CdcError, messageOf } from '../model/errors.js'

const attempts = 3
const longestWait = 30_000

/** Posts to an incoming webhook. Its address is a secret, so no error shows it. */
export async function postToSlack(webhook: string, text: string, timeoutMs = 10_000): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(webhook, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ text }),
      // A redirect would turn the POST into a GET, whose 200 would pass for delivery.
      redirect: 'manual',
      signal: AbortSignal.timeout(timeoutMs),
    }).catch((error: Error) => {
      // It is not sent again, as it may have arrived.
      if (error.name === 'TimeoutError') throw new CdcError(`no answer within ${timeoutMs / 1000} s`)
      throw new CdcError(
        error.cause ? messageOf(error.cause) : 'the webhook is not a URL that can be requested',
      )
    })
    const body = await response.text().catch(() => '')
    if (response.ok) return

    const asked = response.headers.get('retry-after') ?? ''
    const wait = /^\d+$/.test(asked) ? 1000 * Number(asked) : 500 * attempt
    const isPassing = response.status === 429 || response.status >= 500
    if (!isPassing || attempt === attempts || wait > longestWait) {
      // Slack answers with a word, such as `no_service`. Another server's page may quote the address.
      throw new CdcError(`HTTP ${response.status}${/^\w{1,60}$/.test(body) ? ` (${body})` : ''}`)
    }
    await delay(wait)
  }
}
