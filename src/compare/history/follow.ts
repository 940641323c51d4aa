import type { Finding } from '../../model/results.js'
import { exactJson } from '../../model/values.js'
import type { LogEvent } from '../../stores/logs/log.js'
import { nameOfStep, type Step } from './steps.js'
import { type Entry, isDelete, type Track, type Tracks } from './tracks.js'

export type Placed = Entry & Pick<LogEvent, 'place' | 'transaction' | 'lsn' | 'notAfter' | 'rank'>

/** A finding about the key in hand. */
export type HistoryFault = Pick<Finding, 'kind' | 'columns' | 'count' | 'detail'>

export interface Course<E extends Placed> extends Track<E>, Pick<Tracks<E>, 'differences'> {
  /** Where the entries are, such as "the log". */
  noun: string
}

/** An entry from before the change, or from another transaction, is not its entry, however alike. */
export function mayBeOf(step: Step, entry: Placed): boolean {
  const isInTime = (entry.notAfter ?? Infinity) >= step.committedAt
  return isInTime && (entry.transaction ?? step.transaction) === step.transaction
}

export function isAlike<E extends Placed>({ differences }: Course<E>, step: Step, entry: E): boolean {
  return isDelete(step) === isDelete(entry) && (isDelete(step) || differences(step, entry).length === 0)
}

export function fits<E extends Placed>(course: Course<E>, step: Step, entry: E): boolean {
  return mayBeOf(step, entry) && isAlike(course, step, entry)
}

/** The deliveries of one change share this, where the log has positions. */
export function identityOf(entry: Placed): unknown {
  return entry.lsn ? exactJson([entry.transaction, entry.lsn, isDelete(entry), entry.row]) : entry
}

/** An entry for each of the steps that need one, in order, or else the first thing that is wrong. */
export function follow<E extends Placed>(course: Course<E>, steps = course.steps): E[] | HistoryFault {
  const inOrder = assign({ ...course, steps }, true)
  if (inOrder.length === steps.length) return inOrder

  const anyOrder = assign({ ...course, steps }, false)
  const lost = steps[anyOrder.length]
  if (lost) return lossOf(course, lost)
  const at = inOrder.length
  const early = `${nameOfStep(steps[at] as Step, course.steps)} is in ${course.noun} (${anyOrder[at]?.place})`
  return { kind: 'order', detail: `${early} before the change that it followed (${inOrder[at - 1]?.place}).` }
}

function lossOf<E extends Placed>(course: Course<E>, lost: Step): HistoryFault {
  const { steps, entries, noun } = course
  const absence = `${nameOfStep(lost, steps)} is not in ${noun}.`
  const isUnclaimed = (entry: E) => !steps.some((step) => fits(course, step, entry))
  const garbled = placeOf(course, lost).find(
    (entry) => !isDelete(lost) && !isDelete(entry) && mayBeOf(lost, entry) && isUnclaimed(entry),
  )
  if (garbled) {
    const detail = `${absence} This is what stands in its place (${garbled.place}).`
    return { kind: 'changed', columns: course.differences(lost, garbled), detail }
  }
  const older = entries.findLast(
    (entry) => !entry.transaction && isAlike(course, lost, entry) && isUnclaimed(entry),
  )
  const hint = older ? ` One like it (${older.place}) is dated before the commit.` : ''
  return { kind: 'missing', detail: absence + hint }
}

/** The first unused entry that fits each step, up to a step that has none. One rank is taken in any order. */
function assign<E extends Placed>(course: Course<E>, keepsOrder: boolean): E[] {
  const { steps, entries } = course
  const found: E[] = []
  const used = new Set<unknown>()
  const isFree = (step: Step, entry: E) =>
    !used.has(entry) && fits(course, step, entry) && !used.has(identityOf(entry))
  let from = 0
  for (const step of steps) {
    let at = from
    while (at < entries.length && !isFree(step, entries[at] as E)) at++
    const entry = entries[at]
    if (!entry) break
    found.push(entry)
    used.add(entry).add(identityOf(entry))
    if (keepsOrder) from = entry.rank === undefined ? at + 1 : startOfRank(entries, at)
  }
  return found
}

function startOfRank(entries: Placed[], at: number): number {
  let start = at
  while (start > 0 && entries[start - 1]?.rank === entries[at]?.rank) start--
  return start
}

/** The entries between those of a step's neighbours, the likeliest first. */
function placeOf<E extends Placed>(course: Course<E>, step: Step): E[] {
  const { steps, entries } = course
  const [before, after] = [-1, 1].map((offset) => steps[steps.indexOf(step) + offset])
  const from = entries.findIndex((entry) => before && fits(course, before, entry))
  const to = entries.findLastIndex((entry) => after && fits(course, after, entry))
  const stretch = entries.slice(from + 1, to < 0 ? undefined : to)
  return before ? stretch : stretch.reverse()
}
