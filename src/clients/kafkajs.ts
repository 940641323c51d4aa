// kafkajs 2.2.4, mended. With nothing queued, each connection sets a negative timer again and again,
// which wakes the process every millisecond, and prints a warning from Node 23 on.
import { createRequire } from 'node:module'

export { default } from 'kafkajs'

interface RequestQueue {
  pending: unknown[]
  scheduleCheckPendingRequests(): void
}

const { prototype }: { prototype: RequestQueue } = createRequire(import.meta.url)(
  'kafkajs/src/network/requestQueue',
)
const schedule = prototype.scheduleCheckPendingRequests
prototype.scheduleCheckPendingRequests = function (this: RequestQueue) {
  if (this.pending.length > 0) schedule.call(this)
}
