/** `Map.groupBy`, which Node 20 lacks. Groups come in the order of their first members. */
export function groupBy<T, Key>(items: T[], keyOf: (item: T) => Key): Map<Key, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>()
  for (const item of items) {
    const key = keyOf(item)
    const group = groups.get(key)
    if (group) group.push(item)
    else groups.set(key, [item])
  }
  return groups
}

/** The first item for each key. */
export function distinctBy<T>(items: T[], keyOf: (item: T) => unknown): T[] {
  return [...groupBy(items, keyOf).values()].map(([first]) => first)
}

export const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0)
