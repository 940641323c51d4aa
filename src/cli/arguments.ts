import { InvalidArgumentError } from 'commander'

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text)
    throw new InvalidArgumentError(`Expected a whole number of ${least} or more.`)
  }
}

/** For a flag that may be repeated, and that takes several names with commas between. */
export function names(text: string, earlier: string[] = []): string[] {
  const given = text.split(',').map((name) => name.trim())
  // The parts of an address that was put here by mistake would be printed, and its password with them.
  if (given.includes('') || /:\/.*@|password ?=/is.test(text))
    throw new InvalidArgumentError('Expected names with commas between them.')
  return [...earlier, ...given]
}

/** For a flag that may be repeated. */
export const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text]
