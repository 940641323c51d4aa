import { EventEmitter, once } from 'node:events'

export interface StackEvent {
  kind: 'progress' | 'failure'
  message: string
}

/** What has happened, for whoever holds the stack to follow. */
export interface EventLog {
  add(kind: StackEvent['kind'], message: string): void
  /** Waits for at least one event past the first `count`. */
  after(count: number): Promise<StackEvent[]>
  count(): number
}

export function createEventLog(): EventLog {
  const events: StackEvent[] = []
  const news = new EventEmitter().setMaxListeners(0)
  return {
    add(kind, message) {
      events.push({ kind, message })
      news.emit('event')
    },
    async after(count) {
      if (events.length <= count) await once(news, 'event')
      return events.slice(count)
    },
    count: () => events.length,
  }
}
